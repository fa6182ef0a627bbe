//! An item as text, between a file's layout and the checks that all layouts share.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::import::source::normalize_heading;
use crate::sale::MAX_CODE_CHARS;

const SKU_HASH_DIGITS: usize = 8;
const TOTAL_LABELS: [&str; 3] = ["total", "totals", "sum"];

/// An empty text is one that the file does not give.
#[derive(Clone, Default)]
pub(super) struct RawItem<'a> {
    pub line: u64,
    pub sku: Cow<'a, str>,
    /// A missing sku is generated from it and the options.
    pub handle: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub product: Cow<'a, str>,
    /// The shop's id for the product, since two products may have one title.
    pub product_id: Cow<'a, str>,
    pub options: Vec<(&'a str, String)>,
    pub price: &'a str,
    /// `None` if the file has no such column.
    pub list_price: Option<&'a str>,
    pub stock: &'a str,
    pub image_url: Cow<'a, str>,
}

pub(super) fn find_first_filled<'a>(texts: impl IntoIterator<Item = &'a str>) -> &'a str {
    let mut texts = texts.into_iter();
    texts.find(|text| !text.is_empty()).unwrap_or_default()
}

impl RawItem<'_> {
    /// Names the item in a message.
    pub fn get_label(&self) -> &str {
        find_first_filled([&*self.sku, &self.name, &self.product, &self.handle])
    }

    /// The row has text only in columns that are not read.
    pub fn is_comment_row(&self) -> bool {
        find_first_filled([self.get_label(), self.price, self.stock]).is_empty()
            && self.options.is_empty()
    }

    pub fn is_total(&self) -> bool {
        TOTAL_LABELS.contains(&normalize_heading(self.get_label()).as_str())
    }

    pub fn append_option_values(&self, prefix: &str, separator: &str) -> String {
        let values = self.options.iter().map(|(_, value)| value.as_str());
        let parts = [prefix].into_iter().chain(values);
        Vec::from_iter(parts.filter(|part| !part.is_empty())).join(separator)
    }

    /// The same on every import.
    pub fn generate_sku(&self) -> String {
        create_slug(&self.append_option_values(&self.handle, " "))
    }
}

pub(super) fn create_slug(text: &str) -> String {
    let text = text.to_lowercase();
    // Sizes such as 9.5 and M+ must stay distinct from 9 5 and M.
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !".+".contains(letter));
    let slug = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    if slug.chars().count() <= MAX_CODE_CHARS {
        return slug;
    }
    let prefix = String::from_iter(slug.chars().take(MAX_CODE_CHARS - SKU_HASH_DIGITS - 1));
    let hash = blake3::hash(slug.as_bytes()).to_hex();
    format!("{prefix}-{}", &hash[..SKU_HASH_DIGITS])
}

/// The page groups items by `product`, so each of several products with one title gets its id
/// appended. Returns the indexes of the items that were renamed.
pub(super) fn disambiguate_products(items: &mut [RawItem<'_>]) -> Vec<usize> {
    let normalize_title =
        |item: &RawItem| Vec::from_iter(item.product.split_whitespace()).join(" ");
    let mut unique_ids = HashMap::new();
    for item in items.iter() {
        let id = Some(item.product_id.to_string());
        let unique_id = unique_ids
            .entry(normalize_title(item))
            .or_insert(id.clone());
        unique_id.take_if(|first_id| *first_id != item.product_id);
    }
    let mut renamed_indexes = Vec::new();
    for (index, item) in items.iter_mut().enumerate() {
        if item.product.is_empty() || unique_ids[&normalize_title(item)].is_some() {
            continue;
        }
        let product = format!("{} ({})", item.product, item.product_id);
        if item.handle == item.product {
            item.handle = product.clone().into();
        }
        item.name = item.name.replacen(&*item.product, &product, 1).into();
        item.product = product.into();
        renamed_indexes.push(index);
    }
    renamed_indexes
}
