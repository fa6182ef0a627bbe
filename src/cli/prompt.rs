//! Asks before a command does what cannot be undone.

use std::io::{IsTerminal, stdin};

use anyhow::ensure;

/// Scripts are not asked.
pub fn is_asked(yes: bool) -> bool {
    !yes && stdin().is_terminal()
}

/// Fails unless the person types `word`.
pub fn require_typed(warning: &str, word: &str) -> anyhow::Result<()> {
    eprint!("{warning}\nType {word} to go ahead: ");
    let mut typed = String::new();
    stdin().read_line(&mut typed)?;
    ensure!(typed.trim() == word, "nothing was changed");
    Ok(())
}

/// Prints them to standard error. With `may_prompt`, fails unless the person accepts them.
pub fn confirm_warnings(warnings: &[String], may_prompt: bool) -> anyhow::Result<()> {
    for warning in warnings {
        eprintln!("warning: {warning}");
    }
    if warnings.is_empty() || !may_prompt {
        return Ok(());
    }
    require_typed("Nothing has been saved yet.", "yes")
}
