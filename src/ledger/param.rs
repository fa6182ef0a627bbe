//! Values on their way to and from Postgres.

use std::error::Error;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::BytesMut;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, accepts, to_sql_checked};

use crate::sale::{
    Buyer, ClaimState, EventType, IncidentKind, NotificationKind, PaymentKind, PaymentState,
    PendingStep, Reason, SaleId, Time,
};

pub(super) type Conversion<T> = Result<T, Box<dyn Error + Sync + Send>>;

/// A parameter with its SQL type, which an unnamed statement must be told.
pub(super) trait Param: Sync {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type);
}

macro_rules! params {
    ($($sql_type:ident: $($rust_type:ty),+;)*) => {$($(
        impl Param for $rust_type {
            fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
                (self, Type::$sql_type)
            }
        }
    )+)*};
}

params! {
    BOOL: bool;
    INT4: i32, Option<i32>;
    INT8: i64, Option<i64>;
    TEXT: &str, Option<&str>;
    BYTEA: Vec<u8>;
    BYTEA_ARRAY: Vec<Vec<u8>>;
    JSONB: serde_json::Value;
    TIMESTAMPTZ: Time, Option<Time>;
    INT4_ARRAY: Vec<i32>;
    INT8_ARRAY: Vec<i64>;
    TEXT_ARRAY: Vec<&str>, Option<Vec<&str>>, Vec<Option<&str>>, Vec<Option<String>>;
    TIMESTAMPTZ_ARRAY: Vec<Time>, Vec<Option<Time>>;
}

/// One array parameter for `unnest`.
pub(super) fn array<'a, R, T>(rows: &'a [R], field: impl Fn(&'a R) -> T) -> Vec<T> {
    rows.iter().map(field).collect()
}

impl ToSql for Time {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Conversion<IsNull> {
        (UNIX_EPOCH + Duration::from_millis(self.0.try_into()?)).to_sql(kind, out)
    }

    accepts!(TIMESTAMPTZ);
    to_sql_checked!();
}

impl FromSql<'_> for Time {
    fn from_sql(kind: &Type, raw: &[u8]) -> Conversion<Self> {
        let since_epoch = SystemTime::from_sql(kind, raw)?.duration_since(UNIX_EPOCH)?;
        Ok(Self(since_epoch.as_millis() as i64))
    }

    accepts!(TIMESTAMPTZ);
}

macro_rules! parsed_from_text {
    ($($type:ty),*) => {$(
        impl FromSql<'_> for $type {
            fn from_sql(_: &Type, raw: &[u8]) -> Conversion<Self> {
                Ok(str::from_utf8(raw)?.parse()?)
            }

            accepts!(TEXT);
        }
    )*};
}

parsed_from_text!(
    SaleId,
    Buyer,
    ClaimState,
    Reason,
    EventType,
    IncidentKind,
    NotificationKind,
    PaymentKind,
    PaymentState,
    PendingStep
);
