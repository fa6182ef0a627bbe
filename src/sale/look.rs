//! How a sale looks and reads: its brand, and its texts in other languages.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::validation::{MAX_NAME_CHARS, check_description, check_text, check_url, require};
use super::{Item, Refusal};

const MAX_LINKS: usize = 10;
const MAX_LANGUAGES: usize = 30;
const MAX_NAMES: usize = 2000;

/// What a sale leaves out is taken from the site's brand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Brand {
    pub name: Option<String>,
    /// `#rgb` or `#rrggbb`. The page keeps its text readable, whatever it is.
    pub color: Option<String>,
    pub logo_url: Option<String>,
    /// Such as terms and a privacy notice.
    #[serde(default)]
    pub links: Vec<Link>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub label: String,
    pub url: String,
}

/// What an item has for a page, as replies show it.
#[derive(Serialize, ToSchema)]
pub struct ItemLook<'a> {
    product: Option<&'a str>,
    options: &'a BTreeMap<String, String>,
    image_url: Option<&'a str>,
}

impl Item {
    pub fn look(&self) -> ItemLook<'_> {
        ItemLook {
            product: self.product.as_deref(),
            options: &self.options,
            image_url: self.image_url.as_deref(),
        }
    }
}

/// A sale's own texts in one language.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Translation {
    pub title: Option<String>,
    pub description: Option<String>,
    /// By the original: the names of items, products, options, their values, groups and links.
    #[serde(default)]
    pub names: BTreeMap<String, String>,
}

impl Brand {
    pub fn check(&self) -> Result<(), Refusal> {
        if let Some(name) = &self.name {
            check_text("brand.name", name, MAX_NAME_CHARS)?;
        }
        if let Some(url) = &self.logo_url {
            check_url("brand.logo_url", url)?;
        }
        let is_hex = |digits: &str| {
            matches!(digits.len(), 3 | 6) && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
        };
        let is_color = |color: &String| color.strip_prefix('#').is_some_and(is_hex);
        require(
            self.color.as_ref().is_none_or(is_color),
            "brand.color",
            "write it in hex, as in \"#0a5c36\"",
        )?;
        require(
            self.links.len() <= MAX_LINKS,
            "brand.links",
            format!("at most {MAX_LINKS}"),
        )?;
        for (index, link) in self.links.iter().enumerate() {
            check_text(
                &format!("brand.links[{index}].label"),
                &link.label,
                MAX_NAME_CHARS,
            )?;
            check_url(&format!("brand.links[{index}].url"), &link.url)?;
        }
        Ok(())
    }
}

/// In lower case and with hyphens, if it is like `de` or `pt-BR`.
pub fn language_tag(typed: &str) -> Option<String> {
    let tag = typed.replace('_', "-").to_ascii_lowercase();
    let mut parts = tag.split('-');
    let language = parts.next()?;
    let is_language =
        matches!(language.len(), 2 | 3) && language.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_subtag = |part: &str| {
        (2..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    (is_language && parts.clone().count() <= 2 && parts.all(is_subtag)).then_some(tag)
}

pub(super) fn normalize_translations(
    translations: &mut BTreeMap<String, Translation>,
) -> Result<(), Refusal> {
    require(
        translations.len() <= MAX_LANGUAGES,
        "translations",
        format!("at most {MAX_LANGUAGES} languages"),
    )?;
    for (typed, mut texts) in std::mem::take(translations) {
        let tag = language_tag(&typed).ok_or_else(|| {
            Refusal::invalid(format!(
                "translations: {typed:?} is not a language such as de or pt-BR"
            ))
        })?;
        let field = |name| format!("translations.{typed}.{name}");
        if let Some(title) = &texts.title {
            check_text(&field("title"), title, MAX_NAME_CHARS)?;
        }
        if let Some(description) = &mut texts.description {
            check_description(&field("description"), description)?;
        }
        require(
            texts.names.len() <= MAX_NAMES,
            &field("names"),
            format!("at most {MAX_NAMES}"),
        )?;
        for name in texts.names.keys().chain(texts.names.values()) {
            check_text(&field("names"), name, MAX_NAME_CHARS)?;
        }
        require(
            translations.insert(tag, texts).is_none(),
            "translations",
            format!("{typed} is given twice"),
        )?;
    }
    Ok(())
}

/// The part of a tag that decides whether its readers understand another: the language, and for
/// Chinese whether its script is the traditional one.
fn get_written_language(tag: &str) -> (String, bool) {
    let tag = tag.to_ascii_lowercase();
    let mut subtags = tag.split('-');
    let language = subtags.next().unwrap_or_default();
    let is_traditional =
        language == "zh" && matches!(subtags.next(), Some("hant" | "tw" | "hk" | "mo"));
    (language.into(), is_traditional)
}

/// The best of `available_tags`: the same tag, else the same script, else the same language.
pub fn match_language<'a>(
    requested_tag: &str,
    available_tags: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let (language, is_traditional) = get_written_language(requested_tag);
    available_tags
        .into_iter()
        .filter(|tag| get_written_language(tag).0 == language)
        .min_by_key(|tag| {
            (
                !tag.eq_ignore_ascii_case(requested_tag),
                get_written_language(tag).1 != is_traditional,
            )
        })
}
