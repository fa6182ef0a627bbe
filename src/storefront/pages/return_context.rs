//! The sale, language and URL that a buyer returns to.

use serde::{Deserialize, Serialize};
use url::Url;

use super::{PageRequest, Pages};
use crate::sale::SaleId;

/// Keeps the context within a cookie's 4 KB.
const MAX_RETURN_URL_BYTES: usize = 2000;

#[derive(Clone, Serialize, Deserialize)]
pub struct ReturnContext {
    pub sale: Option<SaleId>,
    pub lang: String,
    /// Always a trusted URL.
    pub return_to: String,
}

impl ReturnContext {
    /// The query that carries it to the next page, followed by `extra_fields`.
    pub fn to_query<'a>(&'a self, extra_fields: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
        let sale = self.sale.as_ref().map_or("", SaleId::as_str);
        let fields = [
            ("sale", sale),
            ("lang", &self.lang),
            ("return_to", &self.return_to),
        ];
        [&fields, extra_fields].concat()
    }
}

impl Pages {
    /// Whether a shop token may be sent to `url`.
    fn is_trusted_url(&self, url: &Url) -> bool {
        let origin = url.origin();
        let is_sale_page = origin == self.edge.url.origin() && url.path().starts_with("/s/");
        let is_checkout = origin == self.public_url.origin() && url.path() == "/checkout";
        let is_shop = self
            .client_rules
            .allowed_origins
            .contains(&origin.ascii_serialization());
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && (is_sale_page || is_checkout || is_shop)
    }

    /// An untrusted `return_to` is replaced by the sale's page.
    pub fn build_context(&self, sale: Option<SaleId>, request: &PageRequest) -> ReturnContext {
        let lang = self.select_language(request);
        let mut url = Url::parse(request.get_field("return_to"))
            .ok()
            .filter(|url| url.as_str().len() <= MAX_RETURN_URL_BYTES && self.is_trusted_url(url))
            .unwrap_or_else(|| self.edge.build_page_url(sale.as_ref(), &lang));
        url.set_fragment(None);
        ReturnContext {
            sale,
            lang,
            return_to: url.into(),
        }
    }

    pub fn read_context(&self, request: &PageRequest) -> ReturnContext {
        self.build_context(request.get_field("sale").parse().ok(), request)
    }
}
