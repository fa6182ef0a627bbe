//! The worker's HTTP API, for shops and operators.

mod access;
mod buyers;
mod call;
mod checkout_routes;
mod checkouts;
mod draws;
mod events;
mod export;
mod imports;
mod incidents;
mod keys;
mod listing;
mod lists;
mod orders;
mod payments;
mod recovery;
mod reports;
mod routes;
mod sales;
mod schemas;
mod server;
mod site;
mod standing;
mod webhooks;

pub use access::Tokens;
pub use call::Addresses;
pub use server::{API_HEADER, serve};
