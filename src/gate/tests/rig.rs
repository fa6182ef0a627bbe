//! A gate with one sale, and a record in memory in the ledger's place.

use std::net::Ipv4Addr;
use std::sync::Arc;

use prometheus_client::metrics::histogram::Histogram;
use serde_json::Value;
use tempfile::TempDir;

use crate::gate::timing::REOPEN_HOLD;
use crate::gate::{
    Access, Admission, Batch, Bought, ClaimRequest, Gate, Holding, ItemUnits, Target,
};
use crate::sale::testing::record;
use crate::sale::{
    Buyer, Claim, ClaimId, ClaimStatus, Head, History, Lane, LedgerIdentity, ListChange,
    Publication, Record, SaleId, Start, Time,
};
use crate::servers::Redis;
use crate::tls::TlsFiles;

pub const MAX_BACKLOG: u32 = 50;
pub const QUEUED: Bought = Bought::New(ClaimStatus::Queued);

pub struct Rig {
    pub gate: Arc<Gate>,
    pub admission: Admission,
    pub ledger: LedgerIdentity,
    pub record: Record,
    pub sale: SaleId,
    pub lane: Lane,
    pub target: Arc<Target>,
    /// What the gate last took.
    pub head: Option<Head>,
    _redis: Redis,
    _dir: TempDir,
}

pub fn buyer(name: &str) -> Buyer {
    name.parse().unwrap()
}

/// For one unit of the first item.
pub fn claim(name: &str) -> ClaimRequest {
    ClaimRequest {
        id: ClaimId(rand::random()),
        buyer: buyer(name),
        fingerprint: buyer(name).fingerprint(),
        number: 1,
        item: 1,
        quantity: 1,
        stated_price: None,
        access: Access::Public,
        address: Ipv4Addr::LOCALHOST.into(),
    }
}

pub fn in_an_hour() -> Time {
    Time::now().plus_ms(3_600_000)
}

impl Rig {
    pub async fn selling(stock: u32, changes: Value) -> Self {
        let dir = TempDir::new().unwrap();
        let redis = Redis::start(&dir.path().join("redis"), "password", "").unwrap();
        let gate =
            Gate::new(crate::link::Topology::parse(&redis.url(), &TlsFiles::default()).unwrap());
        let record = record(stock, changes);
        let sale = record.sale.id.clone();
        let mut rig = Self {
            admission: Admission::start(
                &gate,
                &crate::threads::Threads::with_more(Vec::new()),
                1000,
                MAX_BACKLOG,
                Histogram::new([]),
            ),
            ledger: "ours first".parse().unwrap(),
            lane: sale.lane(),
            target: Arc::new(Target::new(sale.clone(), record.uid)),
            head: None,
            gate,
            record,
            sale,
            _redis: redis,
            _dir: dir,
        };
        rig.gate
            .take_lane(rig.lane, &rig.ledger, None)
            .await
            .unwrap();
        rig.commit(Vec::new(), Vec::new(), Start::Rebuild).await;
        rig.gate
            .open_lane(&rig.ledger, rig.lane, &[])
            .await
            .unwrap();
        rig
    }

    /// The record's next version.
    pub fn publication(&mut self, claims: Vec<Claim>, lists: Vec<ListChange>) -> Publication {
        self.record.progress.version += 1;
        Publication {
            changed_items: None,
            vacated: Vec::new(),
            record: self.record.clone(),
            claims,
            lists,
            cursor: None,
        }
    }

    pub async fn commit(&mut self, claims: Vec<Claim>, lists: Vec<ListChange>, start: Start) {
        let publication = self.publication(claims, lists);
        assert!(
            self.gate
                .publish(&self.ledger, &publication, self.head, start)
                .await
                .unwrap()
        );
        self.head = Some(publication.head());
    }

    pub async fn publish(&mut self, claims: Vec<Claim>) {
        self.commit(claims, Vec::new(), Start::Continue).await;
    }

    pub async fn edit(&mut self, patch: Value) {
        self.record
            .redefine(self.record.sale.patched(patch).unwrap());
        self.record.progress.owed.clear();
        self.publish(Vec::new()).await;
    }

    pub async fn outwait_hold(&self) {
        tokio::time::sleep(REOPEN_HOLD * 11 / 10).await;
    }

    pub async fn buy(&self, claim: ClaimRequest) -> Bought {
        self.admission.buy(&self.target, claim).await.unwrap()
    }

    pub async fn holding(&self, name: &str) -> Option<Holding> {
        self.admission
            .account(&self.target, buyer(name), Access::Public)
            .await
            .unwrap()
            .claims
            .pop()
    }

    pub async fn status(&self, name: &str) -> Option<ClaimStatus> {
        self.holding(name).await.map(|holding| holding.status)
    }

    pub async fn read(&self) -> Option<Batch> {
        self.gate
            .read(self.lane, None, usize::from(u16::MAX))
            .await
            .unwrap()
    }

    /// Decides the batch's claims, and tells the gate nothing.
    pub fn decide(&mut self, batch: &Batch) -> Vec<Claim> {
        let admitted = batch.entries.iter().flat_map(|entry| entry.claims());
        admitted
            .map(|claim| self.record.settle(claim, Time(5), &History::default()))
            .collect()
    }

    pub async fn settle(&mut self) -> Vec<Claim> {
        let batch = self.read().await.unwrap();
        let claims = self.decide(&batch);
        self.publish(claims.clone()).await;
        self.gate
            .acknowledge(&self.ledger, batch.receipt)
            .await
            .unwrap();
        claims
    }

    /// The first item's units left, and pending.
    pub async fn units(&self) -> (i64, i64) {
        let inspection = self.gate.inspect(&self.sale).await.unwrap();
        let ItemUnits { left, pending } = inspection.items[&1];
        (left, pending)
    }
}
