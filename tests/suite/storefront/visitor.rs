//! A browser without scripts: it keeps cookies, and fills in the first form of a page.

use std::collections::BTreeMap;

use super::*;

#[derive(Clone)]
pub struct Visitor {
    pub site: Site,
    pub cookies: BTreeMap<String, String>,
    pub headers: Vec<(&'static str, String)>,
    /// Where it is, or was last sent.
    pub url: String,
    pub page: Reply,
}

fn unescaped(html: &str) -> String {
    html.replace("&#x2f;", "/")
        .replace("&quot;", "\"")
        .replace("&amp;", "&")
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    text.split_once(start)?.1.split(end).next()
}

impl Visitor {
    pub fn new() -> Self {
        Self {
            site: Site::at(0),
            cookies: BTreeMap::new(),
            headers: Vec::new(),
            url: String::new(),
            page: Reply::default(),
        }
    }

    pub fn with_cookie(name: &str, value: &str) -> Self {
        Self {
            cookies: [(name.into(), value.into())].into(),
            ..Self::new()
        }
    }

    pub fn forget_cookies(&mut self, prefix: &str) {
        self.cookies.retain(|name, _| !name.starts_with(prefix));
    }

    async fn load(&mut self, mut request: reqwest::RequestBuilder) {
        let cookies: Vec<_> = self
            .cookies
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        self.page = send(
            request
                .header("cookie", cookies.join("; "))
                .timeout(Duration::from_secs(40)),
        )
        .await;
        for line in self.page.headers.get_all("set-cookie") {
            let cookie = cookie::Cookie::parse(line.to_str().unwrap()).unwrap();
            self.cookies
                .insert(cookie.name().into(), cookie.value().into());
        }
    }

    /// Stops where it is sent to the sale's page or to Stripe's.
    async fn follow(&mut self) {
        while self.page.status / 100 == 3 {
            self.url = url::Url::parse(&self.url)
                .unwrap()
                .join(self.page.header("location"))
                .unwrap()
                .into();
            if self.url.contains("#token=") || self.url.contains("/pay/") {
                return;
            }
            self.load(self.site.client.get(&self.url)).await;
        }
    }

    pub async fn go(&mut self, url: &str) -> &mut Self {
        self.url = url.into();
        self.load(self.site.client.get(url)).await;
        self.follow().await;
        self
    }

    pub async fn submit(&mut self, typed: &[(&str, &str)]) -> &mut Self {
        let html = self.page.text.clone();
        let form = between(&html, "<form", "</form>")
            .unwrap_or_else(|| panic!("no form in {}", self.words()));
        let field = |input| {
            Some((
                between(input, "name=\"", "\"")?,
                unescaped(between(input, "value=\"", "\"")?),
            ))
        };
        let mut fields: BTreeMap<_, _> = form.split("<input").filter_map(field).collect();
        fields.extend(typed.iter().map(|(name, value)| (*name, value.to_string())));
        self.url = url::Url::parse(&self.url)
            .unwrap()
            .join(&unescaped(between(form, "action=\"", "\"").unwrap()))
            .unwrap()
            .into();
        self.load(self.site.client.post(&self.url).form(&fields))
            .await;
        self.follow().await;
        self
    }

    pub async fn click_onward(&mut self) -> &mut Self {
        let url = unescaped(between(&self.page.text, "id=\"onward\" href=\"", "\"").unwrap());
        self.go(&url).await
    }

    /// For as long as the page asks for it, and without its pause.
    pub async fn follow_refresh(&mut self) -> &mut Self {
        wait_until!(
            {
                let next = self
                    .page
                    .header("refresh")
                    .split_once("url=")
                    .map(|(_, url)| url::Url::parse(&self.url).unwrap().join(url).unwrap());
                if let Some(url) = &next {
                    sleep_ms(200).await;
                    self.go(url.as_str()).await;
                }
                next.is_none()
            },
            180_000
        );
        self
    }

    /// Gives the id of the session at Stripe, and stays on the checkout page.
    pub async fn click_pay(&mut self) -> String {
        let mut tab = self.clone();
        tab.submit(&[]).await.follow_refresh().await;
        self.cookies = tab.cookies.clone();
        tab.url
            .split_once("/pay/")
            .unwrap_or_else(|| panic!("{}", tab.words()))
            .1
            .into()
    }

    pub fn screen(&self) -> &str {
        between(
            &self.page.text,
            "<section class=\"panel narrow\" data-screen=\"",
            "\"",
        )
        .unwrap_or_default()
    }

    pub fn words(&self) -> &str {
        between(&self.page.text, "<body", "<script").unwrap_or(&self.page.text)
    }

    #[track_caller]
    pub fn reads(&self, part: &str) {
        assert!(
            self.words().contains(part),
            "no {part:?} at {} in {}",
            self.url,
            self.words()
        );
    }

    /// Where it was sent after signing in, and as whom.
    pub async fn arrival(&self, edge: &Site) -> (String, Value) {
        let (page, token) = self
            .url
            .split_once("#token=")
            .unwrap_or_else(|| panic!("{}", self.words()));
        (page.into(), edge.exchange(token).await.expect(201))
    }
}
