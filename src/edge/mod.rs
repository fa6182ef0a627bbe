//! The public server. It talks only to the gate.

mod buying;
mod captcha;
mod choice;
mod demand;
mod following;
mod front;
mod limits;
mod outcomes;
mod pages;
mod presence;
mod prospect;
mod public;
mod result;
mod routes;
mod sale_view;
mod secrets;
mod server;
mod session;
mod shop_token;
mod sign_in;
mod signer;
mod view;
mod waiting;

pub use captcha::solve as solve_challenge;
pub(crate) use limits::Limits;
pub(crate) use public::SERVED_AT;
pub(crate) use server::{Settings, run};

pub use session::Session;
pub(crate) use shop_token::ShopKeys;

pub use signer::Signer;
