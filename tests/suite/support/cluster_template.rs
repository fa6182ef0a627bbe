use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use flashsale::servers::Postgres;

use super::*;

/// An empty cluster, made once per version of Postgres, since `initdb` is slow.
static TEMPLATE: LazyLock<PathBuf> = LazyLock::new(|| {
    let version = run(Command::new(Postgres::program("postgres").unwrap()).arg("--version"));
    let parent = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let template = parent.join(format!("{version} for {}", nix::unistd::Uid::effective()));
    if !template.exists() {
        let scratch = tempfile::tempdir_in(parent).unwrap();
        let fresh = scratch.path().join("postgres");
        drop(Postgres::start(&fresh, PASSWORD).unwrap());
        // It fails only if another process has been quicker.
        let _ = std::fs::rename(fresh, &template);
    }
    template
});

pub fn start_postgres(dir: &Path) -> Postgres {
    run(Command::new("cp").arg("-Rp").arg(&*TEMPLATE).arg(dir));
    Postgres::start(dir, PASSWORD).unwrap()
}
