//! Copies a lane's sign-out log to the ledger, and back after Redis has lost data.

use super::error::Result;
use super::stores::Stores;
use crate::gate::SignOutCursor;
use crate::sale::Lane;

/// `cursor` is `None` until the first call has succeeded.
pub(super) async fn sync_sign_outs(
    stores: &Stores,
    lane: Lane,
    cursor: &mut Option<SignOutCursor>,
    is_lane_loaded: bool,
) -> Result<()> {
    let Stores { gate, ledger, .. } = stores;
    // Another worker may have saved entries that this one never read.
    let position = cursor.clone().filter(|_| is_lane_loaded);
    let log = gate
        .check_in(lane, false, &position.clone().unwrap_or_default())
        .await?;
    if !log.sessions.is_empty() {
        ledger.save_sign_outs(lane, &log.sessions).await?;
    }
    if log.is_reset || position.is_none() {
        let saved_sessions = ledger.list_sign_outs(lane).await?;
        gate.restore_sign_outs(lane, saved_sessions, &log.sessions)
            .await?;
    }
    *cursor = Some(log.cursor);
    Ok(())
}
