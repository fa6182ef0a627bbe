//! Where the demo listens.

use anyhow::ensure;

use crate::servers::{free_port, is_free};

#[derive(Clone, Copy)]
pub(super) struct Ports {
    pub buyers: u16,
    pub admin: u16,
    pub outside: u16,
    pub storefront: u16,
    /// Where browsers reach it.
    pub public_storefront: u16,
}

pub(super) fn url(port: u16) -> String {
    format!("http://127.0.0.1:{port}")
}

impl Ports {
    pub fn choose(buyers: u16, has_nginx: bool) -> anyhow::Result<Self> {
        ensure!(
            is_free(buyers),
            "port {buyers} is in use or not allowed; choose another with --port"
        );
        let next_or_any = |step| match buyers.checked_add(step) {
            Some(port) if is_free(port) => Ok(port),
            _ => free_port(),
        };
        let storefront = free_port()?;
        Ok(Self {
            buyers,
            admin: next_or_any(1)?,
            outside: next_or_any(2)?,
            storefront,
            public_storefront: if has_nginx { buyers } else { storefront },
        })
    }
}
