//! The result of a search for buyers.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct BuyerIdList {
    pub buyers: Vec<String>,
    /// False if more may match: a search reads the newest two million claims, and stops at 50 matches.
    pub is_complete: bool,
}
