//! What the imports of items and of buyers return.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::sale::{Buyer, Price};

/// What the file does not give is left out, so that it can also edit an item.
#[derive(Debug, Serialize, ToSchema)]
pub struct SheetItem {
    pub sku: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub price: Price,
    /// Null if the file has the column, and the cell is empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list_price: Option<Option<Price>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stock: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub product: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(required = false)]
    pub options: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_url: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ItemSummary {
    pub item_count: usize,
    /// The total of the stocks that the file gives.
    pub unit_count: u64,
    pub items_without_stock: usize,
    pub min_price: Option<Price>,
    pub max_price: Option<Price>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ItemSheet {
    pub items: Vec<SheetItem>,
    pub summary: ItemSummary,
    /// Each names the rows or columns that it is about.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct BuyerSheet {
    /// In the file's order, with any repeats.
    pub buyers: Vec<Buyer>,
    pub warnings: Vec<String>,
}
