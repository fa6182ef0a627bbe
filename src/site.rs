//! What an operator gives the whole site: a brand, and languages of their own.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use serde::de::DeserializeOwned;

use crate::http::web_files;
use crate::sale::{Brand, from_json, language_tag};
use crate::text_file::{files_in, read_text};

/// It has every text. The others fall back to it.
pub const FIRST_LANGUAGE: &str = "en";
const BRAND_FILE: &str = "brand";
const MAX_FILE_BYTES: u64 = 1 << 20;

const SHIPPED: [(&str, &str); 8] = web_files![
    "languages/en.json",
    "languages/de.json",
    "languages/es.json",
    "languages/fr.json",
    "languages/ja.json",
    "languages/pt.json",
    "languages/zh-cn.json",
    "languages/zh-tw.json",
];

/// By key.
pub type Texts = BTreeMap<String, String>;

pub struct Site {
    pub brand: Brand,
    /// By tag, in lower case. Each has every text.
    pub languages: BTreeMap<String, Texts>,
}

/// The others are the storefront's, and are not sent to a browser.
pub fn is_for_the_page(key: &str) -> bool {
    !key.starts_with("store_") && !key.starts_with("mail_")
}

/// The names in braces.
fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    text.split('{')
        .skip(1)
        .filter_map(|rest| Some(rest.split_once('}')?.0))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    let json: serde_json::Value = serde_json::from_str(&read_text(path, MAX_FILE_BYTES)?)?;
    Ok(from_json(json)?)
}

impl Site {
    fn shipped() -> Self {
        let language = |(path, json): (&str, &str)| {
            let tag = path
                .trim_start_matches("languages/")
                .trim_end_matches(".json");
            (
                tag.into(),
                serde_json::from_str(json).expect("a shipped language is JSON"),
            )
        };
        Self {
            brand: Brand::default(),
            languages: SHIPPED.into_iter().map(language).collect(),
        }
    }

    /// `folder` may hold `brand.json`, and a file for each language to add or reword.
    pub fn load(folder: Option<&Path>) -> anyhow::Result<Self> {
        let mut site = Self::shipped();
        let Some(folder) = folder else {
            return Ok(site);
        };
        let mut files = Vec::new();
        for (name, path) in files_in(folder)? {
            if let Some(stem) = name.strip_suffix(".json") {
                files.push((stem.to_owned(), path));
            }
        }
        // A language comes before its regions, and English before all, since those start from them.
        files.sort_by_key(|(stem, _)| (stem != FIRST_LANGUAGE, stem.clone()));
        for (stem, path) in files {
            site.take(&stem, &path)
                .with_context(|| path.display().to_string())?;
        }
        Ok(site)
    }

    fn take(&mut self, stem: &str, path: &Path) -> anyhow::Result<()> {
        if stem == BRAND_FILE {
            self.brand = read_json(path)?;
            return Ok(self.brand.check()?);
        }
        let tag = language_tag(stem)
            .context("name it brand.json, or after a language, as in it.json or pt-BR.json")?;
        let own: Texts = read_json(path)?;
        // The operator's English may have dropped a placeholder that others keep.
        let shipped = &Self::shipped().languages[FIRST_LANGUAGE];
        for (key, text) in &own {
            let Some(original) = shipped.get(key) else {
                bail!("{key:?} is not one of the page's texts")
            };
            if let Some(name) =
                placeholders(text).find(|name| placeholders(original).all(|known| known != *name))
            {
                bail!(
                    "{key}: nothing is filled in for {{{name}}} there; the English text is {original:?}"
                );
            }
        }
        let is_new = !self.languages.contains_key(&tag);
        ensure!(
            !is_new || own.contains_key("language"),
            "a new language needs \"language\", with its name"
        );
        let region_of = tag
            .split('-')
            .next()
            .and_then(|language| self.languages.get(language));
        let english = &self.languages[FIRST_LANGUAGE];
        let base = region_of.unwrap_or(english).clone();
        self.languages.entry(tag).or_insert(base).extend(own);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_shipped_language_has_each_text_with_its_placeholders() {
        let languages = Site::shipped().languages;
        let outline = |texts: &Texts| -> Vec<(String, BTreeSet<String>)> {
            texts
                .iter()
                .map(|(key, text)| (key.clone(), placeholders(text).map(Into::into).collect()))
                .collect()
        };
        for (tag, texts) in &languages {
            assert_eq!(outline(texts), outline(&languages[FIRST_LANGUAGE]), "{tag}");
            assert_eq!(
                texts["translation_note"].is_empty(),
                tag == FIRST_LANGUAGE,
                "{tag}"
            );
        }
    }

    fn with_file(name: &str, content: &str) -> anyhow::Result<Site> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), content).unwrap();
        Site::load(Some(folder.path()))
    }

    #[test]
    fn a_region_starts_from_its_language_and_a_new_language_from_english() {
        let site = with_file(
            "de_CH.JSON",
            "\u{feff}{\"language\": \"Deutsch (Schweiz)\"}",
        )
        .unwrap();
        assert_eq!(site.languages["de-ch"]["buy"], site.languages["de"]["buy"]);
        let site = with_file("it.json", r#"{"language": "Italiano", "buy": "Compra"}"#).unwrap();
        assert_eq!(site.languages["it"]["buy"], "Compra");
        assert_eq!(site.languages["it"]["cancel"], "Cancel");
    }

    #[test]
    fn a_language_may_keep_a_placeholder_that_the_operators_english_drops() {
        let folder = tempfile::TempDir::new().unwrap();
        for (name, text) in [("en.json", "Ends soon"), ("de.json", "Bis {time}")] {
            let texts = serde_json::json!({"term_ends": text});
            std::fs::write(folder.path().join(name), texts.to_string()).unwrap();
        }
        let site = Site::load(Some(folder.path())).unwrap();
        assert_eq!(site.languages["de"]["term_ends"], "Bis {time}");
    }

    #[test]
    fn a_mistake_in_a_file_is_named() {
        for (name, content, complaint) in [
            ("de.json", r#"{"byu": "Kaufen"}"#, "\"byu\" is not one"),
            ("de.json", r#"{"buy": "Kauf {was}"}"#, "{was}"),
            ("de.json", r#"{"buy": 1}"#, "buy: invalid type"),
            ("it.json", r#"{"buy": "Compra"}"#, "needs \"language\""),
            ("italian.json", "{}", "as in it.json"),
            ("brand.json", r#"{"color": "green"}"#, "brand.color"),
            ("brand.json", r#"{"colour": "x"}"#, "unknown field `colour`"),
        ] {
            let error = format!("{:#}", with_file(name, content).err().unwrap());
            assert!(error.contains(name) && error.contains(complaint), "{error}");
        }
    }
}
