//! What edges ask of the gate on a buyer's behalf: claims, withdrawals, results and permits, all batched.

use std::net::IpAddr;
use std::sync::Arc;

use foldhash::HashMap;
use prometheus_client::metrics::histogram::Histogram;

use super::account::{Account, Holding, RowContext, WaitlistFront};
use super::batcher::{Batcher, Job, Target};
use super::client::Gate;
use super::contract::{Access, MAX_WITHDRAWALS, PRICE_WIDTH, Verdict};
use super::format;
use super::script::Script;
use super::timing::{DEADLINE_MARGIN, millis};
use crate::link::error::{GateError, Result};
use crate::link::{Args, List, Reply};
use crate::sale::{Buyer, ClaimId, ClaimStatus, Code, Refusal, Time};
use crate::threads::Threads;

pub struct ClaimRequest {
    pub id: ClaimId,
    pub buyer: Buyer,
    pub fingerprint: u64,
    pub number: u8,
    pub item: u16,
    pub quantity: u16,
    /// In minor units: the price that the buyer saw, if they say.
    pub stated_price: Option<i64>,
    pub access: Access,
    pub address: IpAddr,
}

#[derive(Debug, PartialEq)]
pub enum Bought {
    New(ClaimStatus),
    /// Boxed, since a whole batch of answers is as large as its largest kind.
    Existing(Box<Holding>),
    Refused(Code),
}

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum PermitRoute {
    Challenge = b'c',
    Path = b'p',
}

pub struct PermitRequest {
    pub buyer: Buyer,
    pub route: PermitRoute,
    pub per_minute: u8,
    pub access: Access,
    /// Names a challenge whose one attempt this is.
    pub challenge: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Permit {
    Granted,
    Refused(Refusal),
}

struct ResultRequest {
    buyer: Buyer,
    access: Access,
}

struct WithdrawRequest {
    buyer: Buyer,
    claim: ClaimId,
}

pub struct Admission {
    claims: Batcher<ClaimRequest>,
    withdrawals: Batcher<WithdrawRequest>,
    results: Batcher<ResultRequest>,
    permits: Batcher<PermitRequest>,
}

pub(super) struct ClaimSettings {
    max_backlog: u32,
    batch_sizes: Histogram,
}

impl Admission {
    /// `max_queue` bounds the requests of each kind that wait for Redis per lane, and
    /// `max_backlog` the claims that wait for the worker.
    pub fn start(
        gate: &Arc<Gate>,
        threads: &Threads,
        max_queue: usize,
        max_backlog: u32,
        batch_sizes: Histogram,
    ) -> Self {
        Self {
            claims: Batcher::start(
                gate,
                threads,
                max_queue,
                ClaimSettings {
                    max_backlog,
                    batch_sizes,
                },
            ),
            withdrawals: Batcher::start(gate, threads, max_queue, max_backlog),
            results: Batcher::start(gate, threads, max_queue, ()),
            permits: Batcher::start(gate, threads, max_queue, ()),
        }
    }

    pub async fn buy(&self, sale: &Arc<Target>, claim: ClaimRequest) -> Result<Bought> {
        match self.claims.submit(sale, claim).await? {
            Bought::Refused(Code::Unavailable) => Err(GateError::Busy),
            bought => Ok(bought),
        }
    }

    /// Succeeds once the worker is sure to hear of it, or if there is nothing left to end.
    pub async fn withdraw(
        &self,
        sale: &Arc<Target>,
        buyer: Buyer,
        claim: ClaimId,
    ) -> std::result::Result<(), Refusal> {
        match self
            .withdrawals
            .submit(sale, WithdrawRequest { buyer, claim })
            .await?
        {
            Verdict::Allowed => Ok(()),
            Verdict::NotFound => Err(Refusal::no_such_claim()),
            Verdict::LimitReached => Err(Refusal::new(
                Code::LimitReached,
                format!("A buyer may withdraw {MAX_WITHDRAWALS} claims in one sale."),
            )),
            _ => Err(GateError::Busy.into()),
        }
    }

    pub async fn account(
        &self,
        sale: &Arc<Target>,
        buyer: Buyer,
        access: Access,
    ) -> Result<Account> {
        self.results
            .submit(sale, ResultRequest { buyer, access })
            .await?
    }

    pub async fn permit(&self, sale: &Arc<Target>, request: PermitRequest) -> Result<Permit> {
        self.permits.submit(sale, request).await
    }
}

fn verdict(reply: &Reply) -> Option<Verdict> {
    match reply.as_bytes()? {
        &[letter] => Verdict::from_repr(letter),
        _ => None,
    }
}

/// `None` if the verdict is no refusal.
fn refusal(verdict: Verdict) -> Option<Code> {
    Some(match verdict {
        Verdict::Allowed => return None,
        Verdict::Busy => Code::Unavailable,
        Verdict::NotFound => Code::NotFound,
        Verdict::NotStarted => Code::NotStarted,
        Verdict::Paused => Code::Paused,
        Verdict::Ended => Code::Ended,
        Verdict::SoldOut => Code::SoldOut,
        Verdict::NotEnoughStock => Code::NotEnoughStock,
        Verdict::NotEligible => Code::NotEligible,
        Verdict::NoRetries => Code::AlreadyClaimed,
        Verdict::LimitReached => Code::LimitReached,
        Verdict::PriceChanged => Code::PriceChanged,
        Verdict::ChallengeUsed => Code::WrongAnswer,
    })
}

fn write_stated_prices(out: &mut Vec<u8>, claims: &[ClaimRequest]) {
    if claims.iter().all(|claim| claim.stated_price.is_none()) {
        return;
    }
    for claim in claims {
        let end = out.len() + PRICE_WIDTH;
        if let Some(price) = claim.stated_price {
            format::write_number(out, price);
        }
        out.resize(end, b' ');
    }
}

impl Job for ClaimRequest {
    type Answer = Bought;
    type Settings = ClaimSettings;
    const SCRIPT: Script = Script::Buy;

    fn write(args: Args, claims: &[Self], settings: &ClaimSettings, deadline: Time) -> Args {
        settings.batch_sizes.observe(claims.len() as f64);
        let fingerprints = || claims.iter().map(|claim| claim.fingerprint);
        // Far cheaper to find out here than in Lua.
        let may_repeat_a_buyer =
            fingerprints().collect::<foldhash::HashSet<_>>().len() < claims.len();
        let mut args = args
            .number(deadline.0 - millis(DEADLINE_MARGIN))
            .number(settings.max_backlog)
            .flag(may_repeat_a_buyer);
        args.push_with(|out| format::write_holder_marks(out, fingerprints()));
        args.push_with(|out| write_stated_prices(out, claims));
        args.push_with(|out| format::write_aliases(out, claims.iter().map(|claim| &claim.buyer)));
        for claim in claims {
            args.push_with(|out| format::write_slot(out, &claim.buyer, claim.number));
        }
        for &Self {
            id,
            item,
            quantity,
            access,
            address,
            ..
        } in claims
        {
            args.push_with(|out| format::write_pending(out, id, item, quantity, access, address));
        }
        args
    }

    fn read(mut reply: List, claims: &[Self]) -> Result<Vec<Bought>> {
        let context = RowContext::read(&mut reply)?;
        let enters_draw = reply.flag()?;
        let status = ClaimStatus::while_pending(enters_draw);
        let mut answers: Vec<_> = claims.iter().map(|_| Bought::New(status)).collect();
        for (counted, exception) in reply.pairs() {
            let index = counted
                .as_integer()
                .and_then(|counted| usize::try_from(counted - 1).ok());
            let index = index
                .filter(|index| *index < claims.len())
                .ok_or_else(GateError::unknown_format)?;
            answers[index] = match verdict(&exception).and_then(refusal) {
                Some(code) => Bought::Refused(code),
                None => context
                    .holding(&exception, claims[index].number)
                    .map(Box::new)
                    .map_or(Bought::Refused(Code::Unavailable), Bought::Existing),
            };
        }
        Ok(answers)
    }
}

impl Job for WithdrawRequest {
    type Answer = Verdict;
    /// The backlog's limit.
    type Settings = u32;
    const SCRIPT: Script = Script::Withdraw;

    fn write(args: Args, requests: &[Self], max_backlog: &u32, _: Time) -> Args {
        let buyers = requests.iter().map(|request| request.buyer.as_str());
        let mut args = args.number(*max_backlog).texts(buyers);
        for request in requests {
            args.push_with(|out| format::write_claim_id(out, request.claim));
        }
        args
    }

    fn read(reply: List, _: &[Self]) -> Result<Vec<Verdict>> {
        reply
            .map(|letter| verdict(&letter).ok_or_else(GateError::unknown_format))
            .collect()
    }
}

impl Job for ResultRequest {
    /// A row that cannot be read fails only its own buyer.
    type Answer = Result<Account>;
    type Settings = ();
    const SCRIPT: Script = Script::Result;

    fn write(mut args: Args, requests: &[Self], (): &(), _: Time) -> Args {
        let buyers = || requests.iter().map(|request| &request.buyer);
        args.push_with(|out| format::write_aliases(out, buyers()));
        args.push_with(|out| out.extend(requests.iter().map(|request| request.access as u8)));
        args.texts(buyers().map(Buyer::as_str))
    }

    fn read(mut reply: List, _: &[Self]) -> Result<Vec<Self::Answer>> {
        let context = RowContext::read(&mut reply)?;
        let mut accesses = reply.bytes()?.into_iter();
        let mut fronts = reply.list()?;
        let mut waitlists = HashMap::default();
        while let Ok(item) = fronts.integer::<u16>() {
            let front = WaitlistFront {
                first_position: fronts.integer()?,
                gaps: serde_json::from_slice(&fronts.bytes()?)
                    .map_err(|_| GateError::unknown_format())?,
            };
            waitlists.insert(item, front);
        }
        let waitlists = Arc::new(waitlists);
        let account = |records| {
            let access = accesses.next().and_then(Access::from_repr);
            Ok(Account {
                access,
                waitlists: Some(Arc::clone(&waitlists)),
                ..Account::read(records, context)?
            })
        };
        Ok(reply.map(account).collect())
    }
}

impl Job for PermitRequest {
    type Answer = Permit;
    type Settings = ();
    const SCRIPT: Script = Script::Permit;

    fn write(mut args: Args, requests: &[Self], (): &(), _: Time) -> Args {
        let buyers = || requests.iter().map(|request| &request.buyer);
        args.push_with(|out| format::write_aliases(out, buyers()));
        let mut args = args.texts(buyers().map(Buyer::as_str));
        for request in requests {
            args.push_with(|out| {
                out.push(request.route as u8);
                out.extend(request.buyer.fingerprint().to_be_bytes());
                out.extend([request.access as u8, request.per_minute]);
                out.extend_from_slice(request.challenge.as_deref().unwrap_or_default().as_bytes());
            });
        }
        args
    }

    fn read(reply: List, _: &[Self]) -> Result<Vec<Permit>> {
        let permit = |reply: Reply| {
            if let Some(wait_ms) = reply.as_integer() {
                return Ok(Permit::Refused(Refusal::rate_limited(
                    wait_ms.unsigned_abs(),
                )));
            }
            let verdict = verdict(&reply).ok_or_else(GateError::unknown_format)?;
            Ok(refusal(verdict).map_or(Permit::Granted, |code| Permit::Refused(code.into())))
        };
        reply.map(permit).collect()
    }
}
