//! Private copies of Redis, Postgres and nginx on loopback, for the demo and the tests.

mod nginx;
mod ports;
mod postgres;
mod private_files;
mod process;
mod programs;
mod redis;

pub use nginx::{Nginx, NginxSite};
pub use ports::free_port;
pub(crate) use ports::is_free;
pub use postgres::Postgres;
pub(crate) use private_files::{create_private_dir, write_private};
pub use process::{Process, run_unprivileged};
pub use programs::find_program;
pub use redis::Redis;
