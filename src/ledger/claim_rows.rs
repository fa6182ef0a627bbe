//! The table of claims. [`Column`] is the one list of its columns.

use std::pin::pin;
use std::sync::LazyLock;

use bytes::BytesMut;
use strum::{IntoStaticStr, VariantArray};
use tokio_postgres::Row;
use tokio_postgres::binary_copy::BinaryCopyInWriter;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use super::connection::Session;
use super::error::{LedgerError, Result};
use super::param::{Conversion, Param, array};
use crate::sale::{Buyer, Claim, ClaimId, ClaimState, Cursor, Position};

#[derive(Clone, Copy, Debug, PartialEq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
enum Column {
    Position,
    Version,
    Id,
    Sale,
    Buyer,
    Item,
    Quantity,
    UnitPrice,
    State,
    Reason,
    Attempt,
    Rank,
    ClaimedAt,
    Address,
    OrderedAt,
    DueAt,
    PaidAt,
    Reference,
    OrderVersion,
    IsFinal,
    ClaimNumber,
    UnitLimit,
    Place,
    ListedAs,
    PendingStep,
}

/// Those that can differ from when the row was written.
const CHANGING: &[Column] = &[
    Column::Version,
    Column::Item,
    Column::Quantity,
    Column::State,
    Column::Reason,
    Column::Attempt,
    Column::OrderedAt,
    Column::DueAt,
    Column::PaidAt,
    Column::Reference,
    Column::OrderVersion,
    Column::IsFinal,
    Column::UnitLimit,
    Column::Place,
    Column::PendingStep,
];

impl Column {
    fn name(self) -> &'static str {
        self.into()
    }

    /// Of one value, and of an array of them.
    fn types(self) -> (Type, Type) {
        match self {
            Self::Position | Self::Version | Self::Id | Self::UnitPrice | Self::Rank => {
                (Type::INT8, Type::INT8_ARRAY)
            }
            Self::Sale
            | Self::Item
            | Self::Quantity
            | Self::Attempt
            | Self::OrderVersion
            | Self::ClaimNumber
            | Self::UnitLimit
            | Self::Place => (Type::INT4, Type::INT4_ARRAY),
            Self::Buyer
            | Self::State
            | Self::Reason
            | Self::Reference
            | Self::ListedAs
            | Self::PendingStep => (Type::TEXT, Type::TEXT_ARRAY),
            Self::ClaimedAt | Self::OrderedAt | Self::DueAt | Self::PaidAt => {
                (Type::TIMESTAMPTZ, Type::TIMESTAMPTZ_ARRAY)
            }
            Self::Address => (Type::INET, Type::INET_ARRAY),
            Self::IsFinal => (Type::BOOL, Type::BOOL_ARRAY),
        }
    }

    /// Whether the table's default would do. It does for most sales, whose rows are then shorter to send.
    fn is_default_for(self, claim: &Claim) -> bool {
        match self {
            Self::ClaimNumber => claim.number == 1,
            Self::UnitLimit => claim.unit_limit.is_none(),
            Self::Place => claim.place.is_none(),
            Self::ListedAs => claim.buyer.find_distinct_mailbox().is_none(),
            Self::PendingStep => claim.pending_step.is_none(),
            _ => false,
        }
    }

    fn read_count(self, row: &Row) -> Result<Option<u32>> {
        Ok(self.read::<Option<i32>>(row)?.map(i32::cast_unsigned))
    }

    /// For a row that starts with [`selected_columns`].
    fn read<'a, T: FromSql<'a>>(self, row: &'a Row) -> Result<T> {
        Ok(row.try_get(self as usize)?)
    }

    fn read_small(self, row: &Row) -> Result<u16> {
        Ok(self.read::<i32>(row)? as u16)
    }
}

/// A claim, with the version of its sale that writes it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stamped<'a> {
    pub claim: &'a Claim,
    pub version: i64,
}

#[derive(Debug)]
struct Cell<'a>(Stamped<'a>, Column);

impl ToSql for Cell<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Conversion<IsNull> {
        let Self(Stamped { claim, version }, column) = self;
        let mut write = |value: &dyn ToSql| value.to_sql_checked(kind, out);
        match column {
            Column::Position => write(&claim.position.0),
            Column::Version => write(version),
            Column::Id => write(&claim.id.0),
            Column::Sale => write(&claim.position.sale_key()),
            Column::Buyer => write(&claim.buyer.as_str()),
            Column::Item => write(&i32::from(claim.item)),
            Column::Quantity => write(&i32::from(claim.quantity)),
            Column::UnitPrice => write(&claim.unit_price),
            Column::State => write(&claim.state.name()),
            Column::Reason => write(&claim.reason.map(<&str>::from)),
            Column::Attempt => write(&i32::from(claim.attempt)),
            Column::Rank => write(&claim.rank),
            Column::ClaimedAt => write(&claim.claimed_at),
            Column::Address => write(&claim.address),
            Column::OrderedAt => write(&claim.ordered_at),
            Column::DueAt => write(&claim.due_at),
            Column::PaidAt => write(&claim.paid_at),
            Column::Reference => write(&claim.reference),
            Column::OrderVersion => write(&claim.order_version),
            Column::Place => write(&claim.place.map(u32::cast_signed)),
            Column::ListedAs => write(
                &claim
                    .buyer
                    .find_distinct_mailbox()
                    .as_ref()
                    .map(Buyer::as_str),
            ),
            Column::PendingStep => write(&claim.pending_step.map(<&str>::from)),
            Column::IsFinal => write(&claim.is_final),
            Column::ClaimNumber => write(&i32::from(claim.number)),
            Column::UnitLimit => write(&claim.unit_limit.map(u32::cast_signed)),
        }
    }

    /// The value inside checks the type.
    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl Param for Cell<'_> {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
        let Self(_, column) = self;
        let (value_type, _) = column.types();
        (self, value_type)
    }
}

/// One column of many claims.
struct Cells<'a>(Vec<Cell<'a>>, Column);

impl Param for Cells<'_> {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
        let Self(cells, column) = self;
        let (_, array_type) = column.types();
        (cells, array_type)
    }
}

pub(super) fn read_claim(row: &Row) -> Result<Claim> {
    Ok(Claim {
        position: Position(Column::Position.read(row)?),
        id: ClaimId(Column::Id.read(row)?),
        buyer: Column::Buyer.read(row)?,
        number: Column::ClaimNumber.read_small(row)? as u8,
        unit_limit: Column::UnitLimit.read_count(row)?,
        item: Column::Item.read_small(row)?,
        quantity: Column::Quantity.read_small(row)?,
        unit_price: Column::UnitPrice.read(row)?,
        state: Column::State.read(row)?,
        reason: Column::Reason.read(row)?,
        attempt: Column::Attempt.read_small(row)?,
        rank: Column::Rank.read(row)?,
        place: Column::Place.read_count(row)?,
        claimed_at: Column::ClaimedAt.read(row)?,
        address: Column::Address.read(row)?,
        ordered_at: Column::OrderedAt.read(row)?,
        due_at: Column::DueAt.read(row)?,
        paid_at: Column::PaidAt.read(row)?,
        reference: Column::Reference.read(row)?,
        order_version: Column::OrderVersion.read(row)?,
        is_final: Column::IsFinal.read(row)?,
        pending_step: Column::PendingStep.read(row)?,
    })
}

/// For any row that starts with a position and a version, as a claim's does.
pub(super) fn read_cursor(row: &Row) -> Result<Cursor> {
    Ok(Cursor {
        version: Column::Version.read(row)?,
        position: Position(Column::Position.read(row)?),
    })
}

fn joined<T>(parts: impl IntoIterator<Item = T>, text: impl FnMut(T) -> String) -> String {
    parts.into_iter().map(text).collect::<Vec<_>>().join(", ")
}

/// Of the table under the name `c`.
pub(super) fn selected_columns() -> &'static str {
    static LIST: LazyLock<String> = LazyLock::new(|| {
        joined(Column::VARIANTS, |column| match column {
            // The driver would look the enum's type up with a named statement.
            Column::State => "c.state::text".into(),
            _ => format!("c.{}", column.name()),
        })
    });
    &LIST
}

pub(super) fn select_claims(condition: &str) -> String {
    format!(
        "SELECT {} FROM flashsale.claims c WHERE {condition}",
        selected_columns()
    )
}

/// A condition on the state. It names each one, and so does not depend on the enum's order.
pub(super) fn state_is(test: fn(ClaimState) -> bool) -> String {
    let states = ClaimState::VARIANTS.iter().filter(|state| test(**state));
    format!(
        "state IN ({})",
        joined(states, |state| format!("'{}'", state.name()))
    )
}

/// `source` makes rows of the parameters: the position, and then [`CHANGING`]. Conditional on the
/// order's version, so that two outcomes cannot both be written.
fn update_statement(source: fn(String) -> String) -> String {
    let assignments = joined(CHANGING, |column| match column {
        Column::State => "state = n.state::flashsale.claim_state".into(),
        _ => format!("{0} = n.{0}", column.name()),
    });
    let rows = source(joined(1..=CHANGING.len() + 1, |number| {
        format!("${number}")
    }));
    let names = joined(CHANGING, |column| column.name().into());
    format!(
        "UPDATE flashsale.claims c SET {assignments}, ended_at = CASE \
         WHEN flashsale.is_live(n.state::flashsale.claim_state) THEN NULL \
         WHEN flashsale.is_live(c.state) THEN now() ELSE c.ended_at END FROM {rows} AS n (position, {names}) \
         WHERE c.position = n.position AND (c.order_version < n.order_version OR c.state = 'waiting')"
    )
}

fn updated_columns() -> impl Iterator<Item = Column> {
    [Column::Position]
        .into_iter()
        .chain(CHANGING.iter().copied())
}

impl Session {
    pub(super) async fn claims(
        &self,
        condition: &str,
        params: &[&dyn Param],
    ) -> Result<Vec<Claim>> {
        self.query(&select_claims(condition), params)
            .await?
            .iter()
            .map(read_claim)
            .collect()
    }

    pub(super) async fn claims_at(&self, positions: &[Position]) -> Result<Vec<Claim>> {
        static ONE: LazyLock<String> = LazyLock::new(|| select_claims("position = $1"));
        let [only] = positions else {
            let positions = array(positions, |position| position.0);
            return self.claims("position = ANY ($1)", &[&positions]).await;
        };
        let rows = self.query_prepared(&ONE, &[&only.0]).await?;
        rows.iter().map(read_claim).collect()
    }

    /// The claims of these buyers that meet `condition`, with one index probe for each buyer.
    pub(super) async fn claims_of(
        &self,
        sale_key: i32,
        buyers: &[Buyer],
        condition: &str,
    ) -> Result<Vec<Claim>> {
        self.probe_claims(sale_key, buyers, &format!("buyer = name AND {condition}"))
            .await
    }

    /// Those whose buyer or whose buyer's mailbox is one of `spellings`. Each comes once, in order.
    pub(super) async fn find_claims_by_spellings(
        &self,
        sale_key: i32,
        spellings: &[Buyer],
        condition: &str,
    ) -> Result<Vec<Claim>> {
        let mut claims = self.claims_of(sale_key, spellings, condition).await?;
        let by_mailbox = format!("listed_as = name AND {condition}");
        claims.extend(self.probe_claims(sale_key, spellings, &by_mailbox).await?);
        claims.sort_by_key(|claim| claim.position);
        claims.dedup_by_key(|claim| claim.position);
        Ok(claims)
    }

    async fn probe_claims(
        &self,
        sale_key: i32,
        buyers: &[Buyer],
        condition: &str,
    ) -> Result<Vec<Claim>> {
        let own = select_claims(&format!("sale = $1 AND {condition}"));
        let statement = format!("SELECT c.* FROM unnest($2) AS name, LATERAL ({own} OFFSET 0) c");
        let rows = self
            .query(&statement, &[&sale_key, &array(buyers, Buyer::as_str)])
            .await?;
        rows.iter().map(read_claim).collect()
    }

    pub(super) async fn insert_claims(&self, claims: &[Stamped<'_>]) -> Result<()> {
        if claims.is_empty() {
            return Ok(());
        }
        let mut columns = Column::VARIANTS.to_vec();
        columns.retain(|column| !claims.iter().all(|row| column.is_default_for(row.claim)));
        let names = joined(&columns, |column| column.name().into());
        let statement = format!("COPY flashsale.claims ({names}) FROM STDIN (FORMAT binary)");
        let types = array(&columns, |column| column.types().0);
        let copy = async {
            let sink = self.client().copy_in(&statement).await?;
            let mut writer = pin!(BinaryCopyInWriter::new(sink, &types));
            for &claim in claims {
                let cells = columns
                    .iter()
                    .copied()
                    .map(move |column| Cell(claim, column));
                writer.as_mut().write_raw(cells).await?;
            }
            writer.finish().await
        };
        self.in_time(copy).await.map(drop)
    }

    pub(super) async fn update_claims(&self, version: i64, claims: &[Claim]) -> Result<()> {
        let stamped = array(claims, |claim| Stamped { claim, version });
        let updated = match stamped[..] {
            [] => 0,
            [only] => self.update_one(only).await?,
            _ => self.update_many(&stamped).await?,
        };
        if updated != claims.len() {
            return Err(LedgerError::Unavailable(
                "a claim changed while its sale was locked".into(),
            ));
        }
        Ok(())
    }

    /// Without a join, its plan does not depend on the table's size, and can be kept.
    async fn update_one(&self, claim: Stamped<'_>) -> Result<usize> {
        static STATEMENT: LazyLock<String> = LazyLock::new(|| {
            update_statement(|values| format!("(VALUES ({values}))")) + " RETURNING 1"
        });
        let cells: Vec<_> = updated_columns()
            .map(|column| Cell(claim, column))
            .collect();
        let params = array(&cells, |cell| cell as &dyn Param);
        Ok(self.query_prepared(&STATEMENT, &params).await?.len())
    }

    async fn update_many(&self, claims: &[Stamped<'_>]) -> Result<usize> {
        static STATEMENT: LazyLock<String> =
            LazyLock::new(|| update_statement(|arrays| format!("unnest({arrays})")));
        let cells = |column| Cells(array(claims, |claim| Cell(*claim, column)), column);
        let columns: Vec<_> = updated_columns().map(cells).collect();
        let params = array(&columns, |cells| cells as &dyn Param);
        Ok(self.execute(&STATEMENT, &params).await? as usize)
    }
}
