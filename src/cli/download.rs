//! Saves a long reply of the worker's.

use std::io::{IsTerminal, Write};
use std::path::Path;

use anyhow::Context;
use reqwest::Method;

use super::admin_client::AdminClient;
use super::progress::Progress;

/// Without `file`, to standard output.
pub async fn save(admin: &AdminClient, route: &[&str], file: Option<&Path>) -> anyhow::Result<()> {
    let mut reply = admin.send(admin.request(Method::GET, route)).await?;
    let progress = Progress::new("{bytes} written", None);
    // On a terminal, the text itself would run through it.
    let is_on_screen = file.is_none() && std::io::stdout().is_terminal();
    let mut copy_to = async |out: &mut dyn Write| {
        loop {
            let next = if is_on_screen {
                reply.chunk().await
            } else {
                progress.during(reply.chunk()).await
            };
            let Some(chunk) = next.context("the export was cut short")? else {
                break;
            };
            progress.advance(chunk.len());
            out.write_all(&chunk)?;
        }
        anyhow::Ok(out.flush()?)
    };
    let Some(path) = file else {
        return copy_to(&mut std::io::stdout()).await;
    };
    let cannot_write = || format!("cannot write {}", path.display());
    // A pipe, a device or a link is written to, not replaced.
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        let mut file = std::fs::File::create(path).with_context(cannot_write)?;
        return copy_to(&mut file).await;
    }
    // A failed export must neither replace an earlier file nor pass for a whole one.
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::new_in(folder).with_context(cannot_write)?;
    copy_to(&mut file).await?;
    file.persist(path)?;
    Ok(())
}
