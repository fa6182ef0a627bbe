//! Renders a mail as text and as HTML, by the built-in templates or an operator's.

use std::path::Path;

use anyhow::{Context, Result, bail};
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, context};
use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use crate::http::web_files;
use crate::sale::{Link, to_single_line};
use crate::storefront::pages::Branding;
use crate::text_file::{files_in, read_text};

/// The line limit of RFC 5322.
const MAX_HEADER_CHARS: usize = 998;

/// For every kind that has none of its specific_template.
const DEFAULT_TEMPLATE: &str = "message";
const BUILT_IN_TEMPLATES: [(&str, &str); 2] = web_files![
    "storefront/mail/message.txt",
    "storefront/mail/message.html"
];
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Serialize, IntoStaticStr, VariantArray)]
#[serde(into = "&str")]
#[strum(serialize_all = "snake_case")]
pub(super) enum EmailKind {
    Code,
    Entered,
    Standby,
    Lost,
    Won,
    Reminder,
    Paid,
    Changed,
    Expired,
    Cancelled,
    Refunded,
    RefundFailed,
    PaymentFailed,
}

/// The template variable `letter`.
#[derive(Serialize)]
pub(super) struct EmailContent {
    pub kind: EmailKind,
    pub subject: String,
    pub heading: String,
    /// The sale's.
    pub title: String,
    pub paragraphs: Vec<String>,
    pub button: Link,
    /// Empty, unless the kind is `code`.
    pub code: String,
}

pub(super) struct RenderedEmail {
    pub sender_name: String,
    pub subject: String,
    pub text: String,
    pub html: String,
}

pub struct Templates(Environment<'static>);

impl Templates {
    /// From the directory `mail` in `site_dir`, if there is one.
    pub fn load(site_dir: Option<&Path>) -> Result<Self> {
        let mut templates = Environment::new();
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        for (path, source) in BUILT_IN_TEMPLATES {
            templates.add_template(path.trim_start_matches("storefront/mail/"), source)?;
        }
        let directory = site_dir
            .map(|site| site.join("mail"))
            .filter(|directory| directory.exists());
        let files = directory.as_deref().map(files_in).transpose()?;
        for (name, path) in files.unwrap_or_default() {
            let Some((stem, "txt" | "html")) = name.split_once('.') else {
                continue;
            };
            let kinds: Vec<&str> = EmailKind::VARIANTS
                .iter()
                .map(Into::into)
                .chain([DEFAULT_TEMPLATE])
                .collect();
            if !kinds.contains(&stem) {
                bail!(
                    "{}: name it after one of {}",
                    path.display(),
                    kinds.join(", ")
                );
            }
            templates.add_template_owned(name, read_text(&path, MAX_FILE_BYTES)?)?;
        }
        let templates = Self(templates);
        EmailKind::VARIANTS
            .iter()
            .try_for_each(|kind| templates.render_sample(*kind))?;
        Ok(templates)
    }

    /// Makes a template error stop the start, and not a winner's mail.
    fn render_sample(&self, kind: EmailKind) -> Result<()> {
        let create_text = || String::from("sample");
        let create_link = || Link {
            label: create_text(),
            url: create_text(),
        };
        let branding = Branding {
            lang: create_text(),
            direction: create_text(),
            name: create_text(),
            logo_url: Some(create_text()),
            color: create_text(),
            on_color: "",
            links: vec![create_link()],
            translation_note: create_text(),
        };
        let content = EmailContent {
            kind,
            subject: create_text(),
            heading: create_text(),
            title: create_text(),
            paragraphs: vec![create_text()],
            button: create_link(),
            code: create_text(),
        };
        self.render_email(&content, &branding).map(drop)
    }

    pub(super) fn render_email(
        &self,
        content: &EmailContent,
        brand: &Branding,
    ) -> Result<RenderedEmail> {
        let render_part = |extension| {
            let specific_template = self
                .0
                .get_template(&format!("{}.{extension}", <&str>::from(content.kind)));
            let template = specific_template.or_else(|_| {
                self.0
                    .get_template(&format!("{DEFAULT_TEMPLATE}.{extension}"))
            })?;
            template.render(context! { letter => Serde(content), brand => Serde(brand) })
        };
        Ok(RenderedEmail {
            sender_name: to_single_line(&brand.name, MAX_HEADER_CHARS),
            subject: to_single_line(&content.subject, MAX_HEADER_CHARS),
            text: render_part("txt").context("a .txt mail template failed")?,
            html: render_part("html").context("a .html mail template failed")?,
        })
    }
}
