//! Tests against the real binaries, Redis, Postgres, nginx and browsers.
//!
//! One test binary, so that there is one link step.

#![allow(clippy::unwrap_used)]

#[macro_use]
mod support;

mod addresses;
mod admin;
mod answers;
mod audit;
mod caching;
mod captcha;
mod chaos;
mod claim_status;
mod cli;
mod controls;
mod custody;
mod daemons;
mod dashboard;
mod demo;
mod draws;
mod endpoints;
mod example_shop;
mod exchanges;
mod failover;
mod front;
mod imports;
mod members;
mod nginx;
mod openapi;
mod outages;
mod overload;
mod page;
mod payments;
mod proofs;
mod recovery;
mod restore;
mod selling;
mod sessions;
mod several;
mod standby;
mod stored;
mod storefront;
mod team;
mod tls;
mod upgrade;
mod waiting;
mod webhooks;
mod withdrawing;
