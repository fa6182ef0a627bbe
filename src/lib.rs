//! A flash-sale service: Redis admits claims, Postgres decides them.
//!
//! Imports run downwards in this list; `gate` and `ledger` never meet, and `edge` uses neither
//! `worker` nor `ledger`.
//!
//! - `cli`: the commands of both binaries
//! - `demo`: everything on one machine; `stand_ins`: Stripe and a mailbox for it
//! - `load`: simulated buyers; `servers`: private copies of Redis, Postgres and nginx
//! - `storefront`: sign-in, payment and mail. It uses none of `edge`, `worker`, `gate` and `ledger`
//! - `edge`: the public server; `admin`: the worker's HTTP API
//! - `worker`: settles, publishes, expires, draws, delivers webhooks, audits, recovers
//! - `gate`: everything Redis; `ledger`: everything Postgres; `http`: what the servers share
//! - `link`: connections to Redis
//! - `api`: request and response types that the admin API, the storefront and the CLI share
//! - `import`: a sale's items, and lists of buyers, from spreadsheets
//! - `sale`: the vocabulary as types, and who gets which unit. No I/O
//! - `log`, `process`, `secret`, `shop_token`, `signature`, `site`, `spreadsheet`, `text_file`, `threads`, `tls`: one small job each
//!
//! Only the binaries and the tests use what is public here. It is no stable interface.

// The future of an admin request nests deeper than the compiler allows by default.
#![recursion_limit = "256"]

mod admin;
mod api;
pub mod cli;
mod demo;
pub mod edge;
#[cfg(test)]
mod fuzz;
mod gate;
pub mod http;
mod import;
mod ledger;
mod link;
mod load;
mod log;
mod process;
pub mod sale;
pub mod secret;
pub mod servers;
pub mod shop_token;
mod signature;
mod site;
mod spreadsheet;
pub mod stand_ins;
mod storefront;
mod text_file;
mod threads;
mod tls;
mod worker;
