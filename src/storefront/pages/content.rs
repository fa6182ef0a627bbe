//! The values that the page template renders.

use hyper::StatusCode;
use serde::Serialize;
use url::{Position, Url};

use crate::sale::{Link, Time};

#[derive(Default, Serialize)]
pub struct Page {
    pub screen: &'static str,
    pub heading: String,
    pub problem: Option<String>,
    pub paragraphs: Vec<String>,
    pub deadline: Option<Deadline>,
    /// The primary action, if that is no form.
    pub button: Option<Link>,
    pub form: Option<Form>,
    pub link: Option<Link>,
    /// Where the page's script posts a token that it finds in the URL's fragment.
    pub token_action: Option<String>,
    #[serde(skip)]
    pub status: StatusCode,
    /// The browser loads this after a moment.
    #[serde(skip)]
    pub refresh_url: Option<String>,
}

/// The page's script rewrites it in the browser's time zone, and reloads the page when it passes.
#[derive(Serialize)]
pub struct Deadline {
    pub text_before: String,
    pub time_text: String,
    pub text_after: String,
    pub time: Time,
    pub remaining_ms: i64,
    pub reload_url: String,
}

#[derive(Serialize)]
pub struct Form {
    /// Its query holds all state, because an outage page repeats the POST as a GET.
    pub action: String,
    pub field: Option<Field>,
    pub button: String,
}

#[derive(Serialize)]
pub struct Field {
    /// `email` or `code`.
    pub name: &'static str,
    pub label: String,
    pub value: String,
}

pub fn strip_origin(url: &Url) -> String {
    url[Position::BeforePath..].into()
}

pub fn create_link(label: String, url: impl Into<String>) -> Option<Link> {
    Some(Link {
        label,
        url: url.into(),
    })
}
