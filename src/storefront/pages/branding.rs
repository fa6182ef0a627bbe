//! Merges a sale's brand over the site's.

use serde::Serialize;

use super::Localizer;
use crate::sale::Link;

const DEFAULT_COLOR: &str = "#c2410c";
/// At this relative luminance, black and white have the same contrast ratio, 4.58.
const EQUAL_CONTRAST_LUMINANCE: f64 = 0.179;

/// The template variable `brand`.
#[derive(Serialize)]
pub struct Branding {
    pub lang: String,
    pub direction: String,
    pub name: String,
    pub logo_url: Option<String>,
    pub color: String,
    /// For text on `color`.
    pub on_color: &'static str,
    pub links: Vec<Link>,
    pub translation_note: String,
}

/// `background` is `#rgb` or `#rrggbb`.
fn select_text_color(background: &str) -> &'static str {
    let digits = &background[1..];
    let width = digits.len() / 3;
    let linearize_channel = |index: usize| {
        let hex = digits[index * width..][..width].repeat(2 / width);
        let level = f64::from(u8::from_str_radix(&hex, 16).unwrap_or(0)) / 255.0;
        if level <= 0.04045 {
            level / 12.92
        } else {
            ((level + 0.055) / 1.055).powf(2.4)
        }
    };
    let [red, green, blue] = [0, 1, 2].map(linearize_channel);
    let luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue;
    if luminance > EQUAL_CONTRAST_LUMINANCE {
        "#000000"
    } else {
        "#ffffff"
    }
}

impl Localizer<'_> {
    pub fn get_branding(&self) -> Branding {
        let site_brand = &self.site.brand;
        let sale_brand = self.sale.as_ref().and_then(|sale| sale.brand.as_ref());
        let brand = sale_brand.unwrap_or(site_brand);
        // Name and logo come from the same brand.
        let has_identity = brand.name.is_some() || brand.logo_url.is_some();
        let identity = if has_identity { brand } else { site_brand };
        let color = brand.color.as_ref().or(site_brand.color.as_ref());
        let color = color.map_or(DEFAULT_COLOR, String::as_str);
        let links = if brand.links.is_empty() {
            &site_brand.links
        } else {
            &brand.links
        };
        let translate_link = |link: &Link| Link {
            label: self.translate_name(&link.label).into(),
            url: link.url.clone(),
        };
        Branding {
            lang: self.lang.clone(),
            direction: self.translate("direction"),
            name: identity
                .name
                .clone()
                .unwrap_or_else(|| self.translate("site")),
            logo_url: identity.logo_url.clone(),
            color: color.into(),
            on_color: select_text_color(color),
            links: links.iter().map(translate_link).collect(),
            translation_note: self.translate("translation_note"),
        }
    }
}
