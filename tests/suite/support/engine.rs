//! Starts each kind of browser's WebDriver server.

use std::path::Path;
use std::process::Command;

use super::*;

#[derive(Clone, Debug)]
pub enum Engine {
    /// With the preferences of its profile. Without any, Chromium's headless shell runs where it is
    /// installed: it has the same engine and no profile, and takes a fraction of the CPU.
    Chromium(Value),
    Firefox,
    /// WebKitGTK, which has no headless mode.
    WebKit,
}

const QUIET_CHROMIUM: &str = "--headless --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync \
    --disable-dev-shm-usage --force-prefers-reduced-motion --window-size=1200,900";

impl Engine {
    pub(super) fn driver(&self, port: u16, home: &Path) -> Command {
        let mut command = match self {
            Self::Chromium(_) => Command::new("chromedriver"),
            Self::Firefox => {
                let mut command = Command::new("geckodriver");
                command.arg("--websocket-port=0").env("HOME", home);
                command
            }
            Self::WebKit => {
                let mut command = Command::new("xvfb-run");
                command
                    .args(["--auto-servernum", "WebKitWebDriver"])
                    .env("HOME", home);
                command.env("WEBKIT_DISABLE_COMPOSITING_MODE", "1");
                command
            }
        };
        command.arg(format!("--port={port}"));
        command
    }

    pub(super) fn capabilities(&self, home: &Path) -> Value {
        match self {
            Self::Chromium(preferences) => {
                let mut args: Vec<_> = QUIET_CHROMIUM
                    .split_whitespace()
                    .map(String::from)
                    .collect();
                args.push(
                    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
                        .into(),
                );
                args.push(format!("--user-data-dir={}", home.display()));
                args.extend(
                    nix::unistd::Uid::effective()
                        .is_root()
                        .then(|| "--no-sandbox".into()),
                );
                let mut capabilities = json!({
                    "goog:chromeOptions": {"args": args, "prefs": preferences},
                    "goog:loggingPrefs": {"browser": "SEVERE"},
                });
                if let Ok(shell) = which::which("chromium-headless-shell")
                    && *preferences == json!({})
                {
                    capabilities["browserName"] = json!("chrome-headless-shell");
                    capabilities["goog:chromeOptions"]["binary"] = json!(shell);
                }
                capabilities
            }
            Self::Firefox => {
                let preferences =
                    json!({"network.dns.forceResolve": "127.0.0.1", "network.proxy.type": 0});
                json!({"moz:firefoxOptions": {"args": ["-headless"], "prefs": preferences}})
            }
            Self::WebKit => json!({}),
        }
    }
}
