use std::path::Path;

use base64::Engine as _;
use flashsale::servers::{Process, free_port};

use super::*;

const AXE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/node_modules/axe-core/axe.min.js"
);
const RUN_AXE: &str = "axe.run().then(({violations}) => arguments[0](violations.map(
    ({id, nodes}) => [id, nodes.map((node) => node.html + node.failureSummary)])))";

/// Driven over WebDriver.
pub struct Browser {
    engine: Engine,
    driver: Process,
    site: Site,
    session: String,
}

impl Browser {
    /// `preferences` are those of a Chromium profile.
    pub async fn chromium(dir: &Path, preferences: Value) -> Self {
        Self::start(dir, Engine::Chromium(preferences)).await
    }

    pub async fn start(dir: &Path, engine: Engine) -> Self {
        let port = free_port().unwrap();
        let home = dir.join(format!("profile-{port}"));
        std::fs::create_dir(&home).unwrap();
        let log = dir.join(format!("driver-{port}.log"));
        let driver = Process::start("WebDriver", engine.driver(port, &home), &log).unwrap();
        let site = Site::at(port);
        wait_until!(site.get("/status").await.status == 200);
        let wish = json!({"capabilities": {"alwaysMatch": engine.capabilities(&home)}});
        let request = site
            .request("POST", "/session")
            .timeout(Duration::from_secs(90));
        let created = send(request.json(&wish)).await.expect(200);
        Self {
            engine,
            driver,
            session: text(&created["value"]["sessionId"]),
            site,
        }
    }

    pub async fn emulate_phone(&self, width: u32, height: u32) {
        let screen =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": true});
        self.devtools("Emulation.setDeviceMetricsOverride", screen)
            .await;
    }

    /// Goes on in the tab that was opened last.
    pub async fn to_newest_tab(&self) {
        let tabs = self
            .site
            .get(&format!("/session/{}/window/handles", self.session))
            .await
            .expect(200);
        self.command("/window", json!({"handle": list(&tabs["value"]).pop()}))
            .await;
    }

    /// What axe-core finds wrong with the page.
    pub async fn barriers(&self) -> Value {
        if self.eval("typeof axe").await == "undefined" {
            let script = std::fs::read_to_string(AXE).unwrap();
            self.command("/execute/sync", json!({"script": script, "args": []}))
                .await;
        }
        self.command("/execute/async", json!({"script": RUN_AXE, "args": []}))
            .await
    }

    pub async fn attempt(&self, path: &str, body: Value) -> Reply {
        send(
            self.site
                .request("POST", &format!("/session/{}{path}", self.session))
                .json(&body),
        )
        .await
    }

    pub async fn command(&self, path: &str, body: Value) -> Value {
        self.attempt(path, body).await.expect(200)["value"].take()
    }

    pub async fn devtools(&self, method: &str, params: Value) -> Value {
        self.command(
            "/goog/cdp/execute",
            json!({"cmd": method, "params": params}),
        )
        .await
    }

    pub async fn before_every_page(&self, script: &str) {
        self.devtools(
            "Page.addScriptToEvaluateOnNewDocument",
            json!({"source": script}),
        )
        .await;
    }

    pub async fn go(&self, url: &str) {
        self.command("/url", json!({"url": url})).await;
    }

    pub async fn eval(&self, expression: &str) -> Value {
        self.command(
            "/execute/sync",
            json!({"script": format!("return {expression}"), "args": []}),
        )
        .await
    }

    /// Empty while there is no such element, or the page is on its way.
    pub async fn text(&self, selector: &str) -> String {
        let script = format!("return document.querySelector({selector:?})?.innerText");
        let reply = self
            .attempt("/execute/sync", json!({"script": script, "args": []}))
            .await;
        reply.body["value"].as_str().unwrap_or_default().into()
    }

    /// Waits for the element, and for it to take the action.
    async fn act(&self, selector: &str, action: &str, body: Value) {
        let deadline = Instant::now() + Duration::from_secs(40);
        loop {
            let reply = self.try_to_act(selector, action, &body).await;
            if reply.status == 200 {
                return;
            }
            assert!(
                Instant::now() < deadline,
                "{action} on {selector}: {}\n{}",
                reply.body["value"]["message"],
                self.text("body").await
            );
            sleep_ms(20).await;
        }
    }

    async fn try_to_act(&self, selector: &str, action: &str, body: &Value) -> Reply {
        // A driver would leave it at the window's edge, under the bar that stays in view.
        let script = format!(
            "const found = document.querySelector({selector:?}); found.scrollIntoView({{block: 'center'}}); return found"
        );
        let found = self
            .attempt("/execute/sync", json!({"script": script, "args": []}))
            .await;
        if found.status != 200 {
            return found;
        }
        let element = text(
            found.body["value"]
                .as_object()
                .unwrap()
                .values()
                .next()
                .unwrap(),
        );
        self.attempt(&format!("/element/{element}/{action}"), body.clone())
            .await
    }

    pub async fn click(&self, selector: &str) {
        self.act(selector, "click", json!({})).await;
    }

    /// A line break presses Enter.
    pub async fn type_into(&self, selector: &str, keys: &str) {
        self.act(
            selector,
            "value",
            json!({"text": keys.replace('\n', "\u{e007}")}),
        )
        .await;
    }

    pub async fn shows(&self, selector: &str, part: &str) {
        let deadline = Instant::now() + Duration::from_secs(40);
        while !self.text(selector).await.contains(part) {
            assert!(
                Instant::now() < deadline,
                "no {part:?} in {selector}:\n{}\n{:?}",
                self.text("body").await,
                self.errors().await
            );
            sleep_ms(50).await;
        }
    }

    /// Of the panel, or of one of the buyer's claims.
    pub async fn reaches(&self, screen: &str) {
        self.shows(&format!("[data-screen={screen}]"), "\n").await;
    }

    /// Script errors and violations of the content security policy. Refusals are part of the API.
    pub async fn errors(&self) -> Vec<Value> {
        if !matches!(self.engine, Engine::Chromium(_)) {
            // The other drivers keep no log.
            return Vec::new();
        }
        let entries = list(&self.command("/se/log", json!({"type": "browser"})).await);
        entries
            .into_iter()
            .filter(|entry| entry["source"] != "network")
            .collect()
    }

    /// Saved only if SCREENSHOTS names a folder.
    pub async fn screenshot(&self, name: &str) {
        if let (Some(folder), Engine::Chromium(_)) = (std::env::var_os("SCREENSHOTS"), &self.engine)
        {
            let shot = self.devtools("Page.captureScreenshot", json!({})).await;
            let (png, width) = (
                base64::engine::general_purpose::STANDARD
                    .decode(text(&shot["data"]))
                    .unwrap(),
                self.eval("innerWidth").await,
            );
            std::fs::write(Path::new(&folder).join(format!("{name}-{width}.png")), png).unwrap();
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // The browser is in the driver's process group.
        let _ = nix::sys::signal::killpg(
            nix::unistd::Pid::from_raw(self.driver.id() as i32),
            Signal::SIGKILL,
        );
    }
}
