//! Reads the text files that users write.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

/// `-` is standard input.
pub fn read_bytes(path: &Path, max_bytes: u64) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let source: Box<dyn Read> = if path == "-" {
        Box::new(std::io::stdin())
    } else {
        let file = std::fs::File::open(path)?;
        // Growing by doubling would take up to twice the memory.
        bytes.reserve_exact(file.metadata()?.len().min(max_bytes) as usize + 1);
        Box::new(file)
    };
    source.take(max_bytes + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= max_bytes,
        "it is larger than {} MiB",
        max_bytes >> 20
    );
    Ok(bytes)
}

pub fn read_text(path: &Path, max_bytes: u64) -> anyhow::Result<String> {
    Ok(decode(&read_bytes(path, max_bytes)?)?.into_owned())
}

/// Each with its name in lower case. Hidden files, which editors and macOS leave behind, are left out.
pub fn files_in(folder: &Path) -> anyhow::Result<Vec<(String, PathBuf)>> {
    let entries = folder
        .read_dir()
        .with_context(|| format!("cannot read {}", folder.display()))?;
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if !name.starts_with('.') {
            files.push((name, entry.path()));
        }
    }
    Ok(files)
}

pub fn decode(bytes: &[u8]) -> anyhow::Result<Cow<'_, str>> {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    ensure!(
        !is_damaged,
        "it is not UTF-8; save it again with that encoding"
    );
    Ok(text)
}
