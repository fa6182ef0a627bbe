//! The log of sessions that have ended. Edges and workers keep copies, and restore it after a data loss.

use foldhash::HashSet;

use super::client::Gate;
use super::contract::SIGN_OUTS_PAGE;
use super::script::Script;
use crate::link::Args;
use crate::link::error::{GateError, Result};
use crate::sale::{Lane, Service, SessionMark, Time};

fn format_mark(session: &SessionMark) -> String {
    format!("{} {}", session.buyer_fingerprint, session.expires_at.0)
}

fn parse_mark(text: &str) -> Option<SessionMark> {
    let (fingerprint, expires_at) = text.split_once(' ')?;
    Some(SessionMark {
        buyer_fingerprint: fingerprint.parse().ok()?,
        expires_at: Time(expires_at.parse().ok()?),
    })
}

/// The last entry of a lane's log that a reader has processed.
#[derive(Clone)]
pub struct SignOutCursor(String);

impl Default for SignOutCursor {
    fn default() -> Self {
        Self("0-0".into())
    }
}

pub struct SignOuts {
    pub sessions: Vec<SessionMark>,
    /// The log has lost entries that the reader had seen, and `sessions` is all that it has.
    pub is_reset: bool,
    pub cursor: SignOutCursor,
    /// No worker has reached both stores for long enough that deadlines stand still.
    pub is_ledger_unavailable: bool,
}

impl Gate {
    /// Reads all entries after `cursor`. An edge that `is_serving` also keeps the deadlines of the
    /// lane's sales running.
    pub async fn check_in(
        &self,
        lane: Lane,
        is_serving: bool,
        cursor: &SignOutCursor,
    ) -> Result<SignOuts> {
        let mut sign_outs = SignOuts {
            sessions: Vec::new(),
            is_reset: false,
            is_ledger_unavailable: false,
            cursor: cursor.clone(),
        };
        loop {
            let args = Args::default().flag(is_serving).text(&sign_outs.cursor.0);
            let mut reply = self
                .run_on_lane(Script::CheckIn, lane, args)
                .await?
                .into_list()?;
            sign_outs.cursor.0 = reply.parse()?;
            let marks: Vec<_> = reply.list()?.collect();
            sign_outs.is_reset |= reply.flag()?;
            sign_outs.is_ledger_unavailable = reply.integer::<i64>()? > Service::SHORTEST_OUTAGE_MS;
            let sessions = marks.iter().filter_map(|mark| parse_mark(mark.as_text()?));
            sign_outs.sessions.extend(sessions);
            if marks.len() < SIGN_OUTS_PAGE {
                return Ok(sign_outs);
            }
        }
    }

    /// Takes sessions of one lane.
    pub async fn sign_out(&self, lane: Lane, sessions: &[SessionMark]) -> Result<()> {
        for chunk in sessions.chunks(SIGN_OUTS_PAGE) {
            let args = Args::default().texts(chunk.iter().map(format_mark));
            if !self
                .run_on_lane(Script::SignOut, lane, args)
                .await?
                .is_true()
            {
                return Err(GateError::Unavailable("the sign-out log is full".into()));
            }
        }
        Ok(())
    }

    /// Appends the `known` sessions that have not expired, and that the `logged` ones lack.
    pub async fn restore_sign_outs(
        &self,
        lane: Lane,
        mut known: Vec<SessionMark>,
        logged: &[SessionMark],
    ) -> Result<()> {
        let logged: HashSet<_> = logged.iter().collect();
        let now = Time::now();
        known.retain(|session| session.expires_at > now && !logged.contains(session));
        self.sign_out(lane, &known).await
    }
}
