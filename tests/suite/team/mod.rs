//! What a team needs around a sale, through the API and the commands.

mod account;
mod erasing;
mod report;
mod setup;
mod trouble;
