//! Ports that nothing else on this machine is using.

use std::net::{Ipv4Addr, TcpListener, UdpSocket};

use anyhow::Context;

/// With the others, below the ports that the kernel gives to outgoing connections.
const FIRST_PORT: u16 = 20_000;
const PORT_COUNT: u16 = 4000;
/// The two ports after each are left to its user.
const PORT_STEP: u16 = 3;
const MAX_TRIES: usize = 1000;

pub fn is_free(port: u16) -> bool {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok()
}

/// Holding a port's UDP twin keeps other callers off it.
fn reserve(port: u16) -> Option<u16> {
    let twin = UdpSocket::bind((Ipv4Addr::LOCALHOST, port)).ok()?;
    if !is_free(port) {
        return None;
    }
    std::mem::forget(twin);
    Some(port)
}

/// A port that stays this process's while its server restarts.
pub fn free_port() -> anyhow::Result<u16> {
    std::iter::repeat_with(|| FIRST_PORT + PORT_STEP * rand::random_range(0..PORT_COUNT))
        .take(MAX_TRIES)
        .find_map(reserve)
        .context("no port is free")
}
