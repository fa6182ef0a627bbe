//! The buyer's pages, in real browsers. web/tests holds their logic against generated outages.

mod embedding;
mod intent;
mod journeys;
mod look;
mod screens;
mod sessions;
mod truth;

use tempfile::TempDir;

use crate::support::*;

/// Lets a test read the challenge that the page was given, and lose the reply to its next claim.
const WATCH_REQUESTS: &str = r#"
    const realFetch = fetch;
    window.fetch = async (url, options) => {
        const reply = await realFetch(url, options);
        if (url.endsWith("/challenge")) window.challenge = await reply.clone().json();
        if (url.includes("/buy/") && window.losesReply) { window.losesReply = false; throw new TypeError("lost"); }
        return reply;
    };"#;

/// The page's waits pass five times as fast.
const HURRY: &str = "const realTimeout = setTimeout;
    window.setTimeout = (action, ms, ...given) => realTimeout(action, ms / 5, ...given);";

fn without_cookies() -> Value {
    json!({"profile.default_content_setting_values.cookies": 2})
}

async fn browser(dir: &TempDir, preferences: Value) -> Browser {
    let browser = Browser::chromium(dir.path(), preferences).await;
    browser.before_every_page(WATCH_REQUESTS).await;
    browser
}

async fn signed_in(stack: &Stack, name: &str) -> Browser {
    let browser = browser(&stack.dir, json!({})).await;
    browser.before_every_page(HURRY).await;
    browser.go(&stack.signed_in_page(name)).await;
    browser
}
