//! What plays the outside world where that cannot be reached: Stripe, for the demo and the tests, and
//! a mailbox for the demo.

mod mailbox;
mod stripe;

pub(crate) use mailbox::Mailbox;
pub use stripe::{Account, ApiAnswer, ApiCall, Card, Payment, signed_event};
