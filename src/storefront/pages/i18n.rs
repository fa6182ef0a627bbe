//! Localizes texts and a sale's names for one buyer.

use std::sync::Arc;

use super::formats::{format_price, format_time};
use super::{PageRequest, Pages, ReturnContext};
use crate::sale::{Currency, Price, Time, Translation, language_tag, match_language};
use crate::site::{FIRST_LANGUAGE, Site, Texts};
use crate::storefront::clients::PublicSale;

pub struct Localizer<'a> {
    pub(super) site: &'a Site,
    texts: &'a Texts,
    /// Of `texts`.
    pub lang: String,
    /// Selects the sale's translation, and is passed on in links.
    pub requested_lang: String,
    pub sale: Option<Arc<PublicSale>>,
}

impl Pages {
    fn find_site_language(&self, tag: &str) -> Option<&str> {
        match_language(tag, self.site.languages.keys().map(String::as_str))
    }

    /// The request's `lang` stands even if the site lacks it, since a sale may have it. Otherwise
    /// it is the first of the browser's languages that the site has.
    pub fn select_language(&self, request: &PageRequest) -> String {
        if let Some(tag) = language_tag(request.get_field("lang")) {
            return tag;
        }
        let mut tags = request.list_languages().filter_map(language_tag);
        let site_language = tags.find_map(|tag| self.find_site_language(&tag));
        site_language.unwrap_or(FIRST_LANGUAGE).into()
    }

    pub fn create_localizer(
        &self,
        requested_lang: &str,
        sale: Option<Arc<PublicSale>>,
    ) -> Localizer<'_> {
        let lang = self
            .find_site_language(requested_lang)
            .unwrap_or(FIRST_LANGUAGE);
        Localizer {
            site: &self.site,
            texts: &self.site.languages[lang],
            lang: lang.into(),
            requested_lang: requested_lang.into(),
            sale,
        }
    }

    /// Falls back to the site's brand if the edge is unreachable.
    pub async fn load_localizer(&self, context: &ReturnContext) -> Localizer<'_> {
        let sale = match &context.sale {
            Some(id) => self.edge.find_sale(id).await.unwrap_or_default(),
            None => None,
        };
        self.create_localizer(&context.lang, sale)
    }
}

impl Localizer<'_> {
    pub fn translate(&self, key: &str) -> String {
        self.translate_with(key, &[])
    }

    /// Placeholders within `values` are not expanded.
    pub fn translate_with(&self, key: &str, values: &[(&str, &str)]) -> String {
        let mut parts = self.texts.get(key).map_or("", String::as_str).split('{');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (placeholder, suffix) = part.split_once('}').unwrap_or(("", part));
            let value = values.iter().find(|(name, _)| *name == placeholder);
            text.extend([value.map_or("", |(_, value)| *value), suffix]);
        }
        text
    }

    fn find_translation(&self) -> Option<&Translation> {
        let translations = &self.sale.as_ref()?.translations;
        let find_tag = |lang| match_language(lang, translations.keys().map(String::as_str));
        translations.get(find_tag(&self.requested_lang).or_else(|| find_tag(&self.lang))?)
    }

    pub(super) fn translate_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.find_translation()
            .and_then(|translation| translation.names.get(name))
            .map_or(name, String::as_str)
    }

    pub fn get_title(&self) -> String {
        self.find_translation()
            .and_then(|translation| translation.title.clone())
            .or_else(|| Some(self.sale.as_ref()?.title.clone()))
            .unwrap_or_else(|| self.get_branding().name)
    }

    pub fn format_item(&self, sku: &str, quantity: u16) -> String {
        let mut items = self.sale.iter().flat_map(|sale| &sale.items);
        let names: Vec<&str> = match items.find(|item| item.sku == sku) {
            Some(item) if item.product.is_some() && !item.options.is_empty() => item
                .product
                .iter()
                .chain(item.options.values())
                .map(String::as_str)
                .collect(),
            Some(item) => vec![&item.name],
            None => vec![sku],
        };
        let names: Vec<_> = names
            .into_iter()
            .map(|name| self.translate_name(name))
            .collect();
        let label = names.join(" · ");
        if quantity == 1 {
            label
        } else {
            format!("{label} × {quantity}")
        }
    }

    pub fn format_price(&self, amount: Price, currency: Currency) -> String {
        format_price(&self.lang, amount, currency).unwrap_or_else(|| {
            let digits = amount
                .to_string()
                .replace('.', &self.translate("store_decimal_point"));
            format!("{digits} {}", currency.code())
        })
    }

    /// `zone` is an IANA name. Any other means UTC.
    pub fn format_time(&self, time: Time, zone: &str) -> String {
        format_time(&self.lang, time, zone).unwrap_or_else(|| time.to_string())
    }
}
