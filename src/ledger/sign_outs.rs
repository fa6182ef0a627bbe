//! A durable copy of the gate's sign-out log.

use super::connection::Ledger;
use super::error::Result;
use super::param::{Param, array};
use crate::sale::{Lane, SessionMark};

impl Ledger {
    pub async fn save_sign_outs(&self, lane: Lane, sessions: &[SessionMark]) -> Result<()> {
        let insert = "INSERT INTO flashsale.sign_outs SELECT $1, * FROM unnest($2, $3) \
            ON CONFLICT ON CONSTRAINT sign_outs_key DO NOTHING";
        let params: [&dyn Param; 3] = [
            &(lane.index() as i32),
            &array(sessions, |session| session.expires_at),
            &array(sessions, |session| session.buyer_fingerprint.cast_signed()),
        ];
        self.query(insert, &params).await.map(drop)
    }

    /// The sessions that have been ended, and have not expired.
    pub async fn list_sign_outs(&self, lane: Lane) -> Result<Vec<SessionMark>> {
        let select = "SELECT * FROM flashsale.sign_outs WHERE lane = $1 AND expires_at > now()";
        let rows = self.query(select, &[&(lane.index() as i32)]).await?;
        Ok(array(&rows, |row| SessionMark {
            buyer_fingerprint: row.get::<_, i64>("buyer_fingerprint").cast_unsigned(),
            expires_at: row.get("expires_at"),
        }))
    }
}
