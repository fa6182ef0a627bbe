//! Calls the worker's admin API.

use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use clap::Args;
use reqwest::{Method, RequestBuilder, Response};
use serde_json::Value;
use url::Url;

use super::output;
use super::progress::Progress;
use crate::admin::API_HEADER;
use crate::secret::Secret;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const READ_TIMEOUT: Duration = Duration::from_secs(300);
const ROWS_PER_PAGE: usize = 1000;

#[derive(Args)]
pub struct Options {
    /// The worker's address
    #[arg(
        long,
        global = true,
        env = "FLASHSALE_ADMIN_URL",
        default_value = "http://127.0.0.1:8081"
    )]
    admin_url: String,
    #[arg(
        long,
        global = true,
        env = "FLASHSALE_ADMIN_TOKEN",
        hide_env_values = true
    )]
    admin_token: Option<String>,
    /// Print the API's JSON instead of a table
    #[arg(long, global = true)]
    pub json: bool,
}

impl Options {
    pub fn new(admin_url: &str, admin_token: Option<String>) -> Self {
        Self {
            admin_url: admin_url.into(),
            admin_token,
            json: false,
        }
    }
}

pub struct AdminClient {
    client: reqwest::Client,
    base: Url,
    token: Secret,
    pub wants_json: bool,
}

impl AdminClient {
    pub fn new(options: Options) -> anyhow::Result<Self> {
        let base = Url::parse(&options.admin_url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .context(
                "FLASHSALE_ADMIN_URL must be an address, and start with http:// or https://",
            )?;
        let token = options
            .admin_token
            .context("FLASHSALE_ADMIN_TOKEN is not set; use the worker's token")?;
        let client = reqwest::Client::builder()
            .no_proxy()
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(READ_TIMEOUT);
        let token = Secret::required("FLASHSALE_ADMIN_TOKEN", Some(&token))?;
        Ok(Self {
            client: client.build()?,
            base,
            token,
            wants_json: options.json,
        })
    }

    /// `path` lies under `/v1`; its parts are escaped here.
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        url.path_segments_mut()
            .expect("an HTTP URL")
            .pop_if_empty()
            .push("v1")
            .extend(path);
        self.client
            .request(method, url)
            .bearer_auth(self.token.expose())
    }

    /// A refusal becomes an error with the API's own explanation.
    pub async fn send(&self, request: RequestBuilder) -> anyhow::Result<Response> {
        let origin = self.base.origin().ascii_serialization();
        let reply = request.send().await.map_err(|error| {
            anyhow!(
                "no answer from the worker at {origin}: {}",
                anyhow::Error::from(error).root_cause()
            )
        })?;
        let status = reply.status();
        if !reply.headers().contains_key(API_HEADER) && !status.is_server_error() {
            bail!(
                "{origin} is not the worker's address; set FLASHSALE_ADMIN_URL to its admin port"
            );
        }
        if status.is_success() {
            return Ok(reply);
        }
        let problem: Value = reply.json().await.unwrap_or_default();
        match (problem["detail"].as_str(), problem["code"].as_str()) {
            (Some(detail), Some(code)) => bail!("{detail} ({code})"),
            _ => bail!("{origin} answered {status}; is that the worker's address?"),
        }
    }

    pub async fn json(&self, request: RequestBuilder) -> anyhow::Result<Value> {
        self.json_with(&Progress::new("waiting for the worker", None), request)
            .await
    }

    pub async fn json_with(
        &self,
        progress: &Progress,
        request: RequestBuilder,
    ) -> anyhow::Result<Value> {
        progress
            .during(async { Ok(self.send(request).await?.json().await?) })
            .await
    }

    pub async fn get(&self, path: &[&str]) -> anyhow::Result<Value> {
        self.json(self.request(Method::GET, path)).await
    }

    /// Passes each row of a paged list to `visit`, until that breaks. Says whether it did.
    pub async fn each(
        &self,
        path: &[&str],
        query: &[(&str, Option<&str>)],
        mut visit: impl FnMut(Value) -> ControlFlow<()>,
    ) -> anyhow::Result<ControlFlow<()>> {
        let progress = Progress::new("{human_pos} rows read", None);
        let mut after = String::new();
        loop {
            let request = self
                .request(Method::GET, path)
                .query(query)
                .query(&[("limit", ROWS_PER_PAGE)])
                .query(&[("after", &after)]);
            let mut page = self.json_with(&progress, request).await?;
            let rows: Vec<Value> = serde_json::from_value(page[list_name(path)].take())?;
            progress.advance(rows.len());
            if rows.into_iter().try_for_each(&mut visit).is_break() {
                return Ok(ControlFlow::Break(()));
            }
            match page["next"].take() {
                Value::String(next) => after = next,
                _ => return Ok(ControlFlow::Continue(())),
            }
        }
    }

    /// Prints up to `limit` rows of a paged list.
    pub async fn print_list(
        &self,
        path: &[&str],
        query: &[(&str, Option<&str>)],
        limit: usize,
        table: impl Fn(&[Value]) -> String,
    ) -> anyhow::Result<()> {
        let mut rows = Vec::new();
        let collect = |row| {
            if rows.len() == limit {
                return ControlFlow::Break(());
            }
            rows.push(row);
            ControlFlow::Continue(())
        };
        let has_more = self.each(path, query, collect).await?.is_break();
        self.print(&serde_json::json!({list_name(path): rows}), |_| {
            table(&rows)
        })?;
        if has_more {
            eprintln!("These are the first {limit}. Raise --limit for more.");
        }
        Ok(())
    }

    pub fn print(
        &self,
        value: &Value,
        for_people: impl FnOnce(&Value) -> String,
    ) -> anyhow::Result<()> {
        output::line(if self.wants_json {
            format!("{value:#}")
        } else {
            for_people(value)
        })
    }
}

/// A list's rows are in the field that its path ends with.
fn list_name<'a>(path: &[&'a str]) -> &'a str {
    path[path.len() - 1]
}
