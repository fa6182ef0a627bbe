//! Everything about one buyer: showing it, and erasing it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;
use utoipa::ToSchema;

use super::stores::Stores;
use crate::api::{BuyerIdList, Contact};
use crate::gate::LoggedOutcome;
use crate::ledger::{Erase, HistoryEntry, Part, Recorded};
use crate::sale::{
    Author, Buyer, ClaimDetail, Code, Currency, Item, List, Order, Position, Refusal, SaleId, Time,
};

#[derive(Serialize, ToSchema)]
pub struct Dossier {
    /// As it was asked for. For an e-mail address, its other spellings count too.
    buyer: Buyer,
    /// Those in which they have a claim or are on a list, the newest first.
    sales: Vec<BuyerInSale>,
    /// Changes to their orders and to lists that name them, the newest first.
    history: Vec<HistoryEntry>,
    /// Where and in which language the storefront writes to them.
    contacts: Vec<Contact>,
    /// From the edges' optional log, the oldest first.
    outcomes: Vec<LoggedOutcome>,
    /// False if Redis was not asked or did not answer, so that `outcomes` is empty and `contacts` may be.
    is_complete: bool,
}

#[derive(Serialize, ToSchema)]
struct BuyerInSale {
    sale: SaleId,
    title: String,
    blocked: bool,
    groups: Vec<String>,
    claims: Vec<BuyerClaimDetail>,
    orders: Vec<Order>,
    currency: Currency,
    /// By sku, for the items that they have claimed.
    items: BTreeMap<String, Item>,
}

#[derive(Serialize, ToSchema)]
struct BuyerClaimDetail {
    #[serde(flatten)]
    claim: ClaimDetail,
    /// Null if it is live, lost as soon as it was settled, or ended under version 0.2.0.
    ended_at: Option<Time>,
}

impl BuyerInSale {
    fn of(
        Part {
            record,
            claims,
            lists,
        }: Part,
        end_times: &HashMap<Position, Time>,
    ) -> Self {
        let group = |list: &List| match list {
            List::Group(name) => Some(name.to_string()),
            List::Blocked => None,
        };
        let skus = claims.iter().map(|claim| &record.stock(claim.item).sku);
        let items = skus.filter_map(|sku| Some((sku.clone(), record.sale.item(sku)?.clone())));
        Self {
            items: items.collect(),
            currency: record.sale.currency,
            blocked: lists.contains(&List::Blocked),
            groups: lists.iter().filter_map(group).collect(),
            orders: claims
                .iter()
                .filter_map(|claim| Order::of(claim.clone(), &record))
                .collect(),
            claims: claims
                .into_iter()
                .map(|claim| BuyerClaimDetail {
                    ended_at: end_times.get(&claim.position).copied(),
                    claim: ClaimDetail::of(claim, &record),
                })
                .collect(),
            sale: record.sale.id.clone(),
            title: record.sale.title.clone(),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Erased {
    sales: usize,
    claims: usize,
}

/// The spellings, and the ids under which their claims were in fact made.
fn known_ids(spellings: &[Buyer], parts: &[Part]) -> Vec<Buyer> {
    let of_claims = parts
        .iter()
        .flat_map(|part| &part.claims)
        .map(|claim| &claim.buyer);
    Vec::from_iter(BTreeSet::from_iter(
        spellings.iter().chain(of_claims).cloned(),
    ))
}

pub struct Buyers(pub(super) Arc<Stores>);

impl Buyers {
    /// The buyer's spellings with those that any list has of their mailbox, and the sales of those lists.
    async fn aliases(&self, buyer: &Buyer) -> Result<(Vec<Buyer>, Vec<SaleId>), Refusal> {
        let mut spellings = buyer.list_search_spellings();
        let listed = self
            .0
            .ledger
            .list_entries_of(&spellings, &buyer.trimmed().to_mailbox())
            .await?;
        let (sales, entries): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
        spellings.extend(entries);
        Ok((spellings, sales))
    }

    /// Unless it `is_thorough`, it neither asks Redis nor reads through the lists.
    pub async fn show(&self, buyer: Buyer, is_thorough: bool) -> Result<Dossier, Refusal> {
        let Stores { ledger, gate, .. } = &*self.0;
        let spellings = if is_thorough {
            self.aliases(&buyer).await?.0
        } else {
            buyer.list_search_spellings()
        };
        let domain_entries = spellings.iter().filter_map(Buyer::get_domain_entry);
        let parts = ledger.parts_of(&spellings, domain_entries).await?;
        let ids = known_ids(&spellings, &parts);
        let end_times = ledger.read_end_times(&parts).await?;
        let mut dossier = Dossier {
            buyer,
            history: ledger.history_of_buyer(&spellings, &parts).await?,
            sales: parts
                .into_iter()
                .map(|part| BuyerInSale::of(part, &end_times))
                .collect(),
            contacts: ledger.find_contacts(&ids).await?,
            outcomes: Vec::new(),
            is_complete: is_thorough,
        };
        for id in ids.iter().filter(|_| is_thorough) {
            let Ok((contact, outcomes)) =
                tokio::try_join!(gate.contact_of(id), gate.outcomes_of(id))
            else {
                dossier.is_complete = false;
                break;
            };
            let new_contact = contact.filter(|contact| !dossier.contacts.contains(contact));
            dossier.contacts.extend(new_contact);
            dossier
                .outcomes
                .extend(outcomes.into_iter().map(|(_, outcome)| outcome));
        }
        dossier.outcomes.sort_by_key(|outcome| outcome.at);
        Ok(dossier)
    }

    pub async fn find_ids(&self, part: &str) -> Result<BuyerIdList, Refusal> {
        Ok(self.0.ledger.find_buyer_ids(part).await?)
    }

    /// Safe to repeat. What could not be found again afterwards goes first, and so the sale that the
    /// buyer was `found_in` goes last.
    pub async fn erase(
        &self,
        author: &Author,
        buyer: &Buyer,
        found_in: Option<&SaleId>,
    ) -> Result<Erased, Refusal> {
        let stores = &*self.0;
        // Redis is changed before the ledger is, so a worker on a copy must be stopped here.
        if !stores.custody.has_agreed_on_all() {
            return Err(Code::Unavailable.into());
        }
        let (spellings, listing_sales) = self.aliases(buyer).await?;
        let parts = stores.ledger.parts_of(&spellings, []).await?;
        for Part { record, claims, .. } in &parts {
            claims
                .iter()
                .try_for_each(|claim| record.allow_erasing(claim))?;
        }
        let all_claims: Vec<_> = parts.iter().flat_map(|part| &part.claims).collect();
        if stores.ledger.has_undelivered_refund(&all_claims).await? {
            let detail = "A webhook has yet to take the news of their refund, and needs the payment's \
                reference. Wait for it, or mend it and replay.";
            return Err(Refusal::new(Code::BuyerInUse, detail));
        }
        let ids = known_ids(&spellings, &parts);
        let with_claims: Vec<_> = parts.iter().map(|part| &part.record.sale.id).collect();
        for id in &ids {
            stores.gate.forget(id, &with_claims).await?;
        }
        stores.ledger.delete_contacts(&ids).await?;
        stores.ledger.erase_mentions(&ids).await?;

        let sales = BTreeSet::from_iter(listing_sales.iter().chain(with_claims));
        let mut sales = Vec::from_iter(sales);
        sales.sort_by_key(|sale| Some(*sale) == found_in);
        let mut claims = 0;
        for sale in &sales {
            let committed = stores
                .commit(
                    sale,
                    Recorded::new(author, "erase", Erase(&ids)).with_effect("buyers", 1),
                )
                .await?;
            claims += committed.outcome;
            // If this fails, the next comparison does it.
            stores
                .publish(&committed.ledger, &committed.sales)
                .await
                .map_err(|_| Code::Unavailable)?;
        }
        // The mail queue may have copied a contact while the claims still had their buyer.
        stores.ledger.delete_contacts(&ids).await?;
        Ok(Erased {
            sales: sales.len(),
            claims,
        })
    }
}
