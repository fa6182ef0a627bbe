//! Finding a server's program, or saying how to install it.

use std::path::{Path, PathBuf};

use anyhow::Context;
use nix::unistd::Uid;

/// Packages put each version of Postgres in a folder of its own under one of these.
const POSTGRES_PARENTS: [&str; 4] = [
    "/usr/lib/postgresql",
    "/usr",
    "/opt/homebrew/opt",
    "/usr/local/opt",
];

/// Takes the first of `names` that is on `PATH`, or where packages put servers.
pub fn find_program(
    names: &[&str],
    apt_package: &str,
    brew_package: &str,
) -> anyhow::Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders: Vec<_> = std::env::split_paths(&path).collect();
    folders.push("/usr/sbin".into());
    folders.extend(postgres_folders());
    let folders = std::env::join_paths(folders)?;

    let found = names
        .iter()
        .find_map(|name| which::which_in(name, Some(&folders), "/").ok());
    found.with_context(|| {
        let command = install_command(apt_package, brew_package);
        format!(
            "{} is not installed. Install it with:\n  {command}",
            names[0]
        )
    })
}

/// The newest first.
fn postgres_folders() -> Vec<PathBuf> {
    let mut folders: Vec<_> = POSTGRES_PARENTS
        .into_iter()
        .filter_map(|parent| std::fs::read_dir(parent).ok())
        .flatten()
        .filter_map(|entry| Some(entry.ok()?.path()))
        .filter(|folder| is_of_postgres(folder))
        .map(|folder| folder.join("bin"))
        .collect();
    folders.sort_by(|a, b| b.cmp(a));
    folders
}

fn is_of_postgres(folder: &Path) -> bool {
    let folder = folder.to_string_lossy();
    folder.contains("postgresql") || folder.contains("pgsql")
}

fn install_command(apt_package: &str, brew_package: &str) -> String {
    if cfg!(target_os = "macos") {
        return format!("brew install {brew_package}");
    }
    let sudo = if Uid::effective().is_root() {
        ""
    } else {
        "sudo "
    };
    format!("{sudo}apt-get update && {sudo}apt-get install {apt_package}")
}
