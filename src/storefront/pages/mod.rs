//! Renders the storefront's pages. All use one template, and need no second request.

mod branding;
mod content;
mod formats;
mod i18n;
mod order_text;
mod request;
mod return_context;

pub(super) use branding::Branding;
pub(super) use content::{Field, Form, Page, create_link, strip_origin};
pub(super) use i18n::Localizer;
pub(super) use request::PageRequest;
pub(super) use return_context::ReturnContext;

use std::time::Duration;

use anyhow::Result;
use cookie::{Cookie, SameSite};
use hyper::StatusCode;
use hyper::header::{
    CONTENT_SECURITY_POLICY, HeaderValue, LOCATION, REFERRER_POLICY, REFRESH, SET_COOKIE,
};
use minijinja::value::Serde;
use minijinja::{Environment, context};
use url::Url;

use super::clients::EdgeClient;
use crate::http::{self, ClientRules, Reply};
use crate::site::Site;

const TEMPLATE: &str = include_str!("../../../web/storefront/page.html");
const SCRIPT: &str = include_str!("../../../web/storefront/page.js");
const STYLE: &str = concat!(
    include_str!("../../../web/shared/shop.css"),
    include_str!("../../../web/storefront/page.css")
);
pub(super) const REFRESH_DELAY: Duration = Duration::from_secs(3);

pub(super) fn build_url(origin: &Url, path: &str, query: &[(&str, &str)]) -> Url {
    let mut url = origin.clone();
    url.set_path(path);
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    url
}

pub(super) fn redirect_to(url: &str) -> Result<Reply> {
    let mut reply = http::empty(StatusCode::SEE_OTHER);
    reply.headers_mut().insert(LOCATION, url.try_into()?);
    Ok(reply)
}

pub(super) struct Pages {
    pub public_url: Url,
    pub edge: EdgeClient,
    pub client_rules: ClientRules,
    site: Site,
    templates: Environment<'static>,
    content_security_policy: HeaderValue,
}

impl Pages {
    pub fn new(public_url: Url, edge: EdgeClient, client_rules: ClientRules, site: Site) -> Self {
        let mut templates = Environment::new();
        templates
            .add_template("page.html", TEMPLATE)
            .expect("the shipped template parses");
        let script_source = http::inline_script_source(SCRIPT);
        let policy = format!(
            "default-src 'none'; script-src {script_source}; style-src 'unsafe-inline'; \
             img-src data: https: http:; base-uri 'none'; frame-ancestors 'none'"
        );
        Self {
            public_url,
            edge,
            client_rules,
            site,
            templates,
            content_security_policy: policy.try_into().expect("the policy is ASCII"),
        }
    }

    pub fn build_url(&self, path: &str, query: &[(&str, &str)]) -> Url {
        build_url(&self.public_url, path, query)
    }

    pub fn render_page(&self, localizer: &Localizer<'_>, page: Page) -> Result<Reply> {
        let values = context! {
            page => Serde(&page),
            brand => Serde(localizer.get_branding()),
            style => STYLE,
            script => SCRIPT,
        };
        let html = self.templates.get_template("page.html")?.render(values)?;
        let content_type = HeaderValue::from_static("text/html; charset=utf-8");
        let mut reply = http::with_type(page.status, content_type, html.into());
        let headers = reply.headers_mut();
        headers.insert(
            CONTENT_SECURITY_POLICY,
            self.content_security_policy.clone(),
        );
        headers.insert(REFERRER_POLICY, HeaderValue::from_static("same-origin"));
        if let Some(url) = page.refresh_url {
            let refresh = format!("{}; url={url}", REFRESH_DELAY.as_secs());
            headers.insert(REFRESH, refresh.try_into()?);
        }
        Ok(reply)
    }

    /// Repeats `request` as a GET until it succeeds.
    pub fn render_error_page(&self, request: &PageRequest) -> Result<Reply> {
        let localizer = self.create_localizer(&self.select_language(request), None);
        let is_stripe_return = !request.get_field("session").is_empty();
        let text_key = match is_stripe_return {
            true => "store_confirming_text",
            false => "store_trouble_text",
        };
        let page = Page {
            screen: "trouble",
            heading: localizer.translate(if is_stripe_return {
                "loading"
            } else {
                "store_trouble"
            }),
            paragraphs: vec![localizer.translate(text_key)],
            status: StatusCode::SERVICE_UNAVAILABLE,
            refresh_url: request.uri.path_and_query().map(ToString::to_string),
            ..Page::default()
        };
        self.render_page(&localizer, page)
    }

    pub fn set_cookie(
        &self,
        reply: &mut Reply,
        name: &str,
        value: &str,
        lifetime: Duration,
    ) -> Result<()> {
        let cookie = Cookie::build((name, value))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.public_url.scheme() == "https")
            .max_age(lifetime.try_into()?);
        reply
            .headers_mut()
            .append(SET_COOKIE, cookie.to_string().try_into()?);
        Ok(())
    }
}
