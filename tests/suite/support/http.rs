use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};

use super::*;

/// One per stack: a client's connections belong to the runtime of the test that opened them.
#[derive(Clone)]
pub struct Site {
    pub url: String,
    pub client: Client,
}

#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// 0 if there was no answer.
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
    pub text: String,
}

impl Site {
    pub fn at(port: u16) -> Self {
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none());
        Self {
            url: format!("http://127.0.0.1:{port}"),
            client: client.timeout(Duration::from_secs(20)).build().unwrap(),
        }
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.client.request(
            Method::from_bytes(method.as_bytes()).unwrap(),
            format!("{}{path}", self.url),
        )
    }

    pub async fn get(&self, path: &str) -> Reply {
        send(self.request("GET", path)).await
    }

    /// A null body is left out.
    pub async fn call(&self, token: &str, method: &str, path: &str, body: Value) -> Reply {
        let request = self.request(method, path).bearer_auth(token);
        send(if body.is_null() {
            request
        } else {
            request.json(&body)
        })
        .await
    }

    pub async fn state(&self, sale: &str) -> Value {
        self.get(&format!("/v1/sales/{sale}")).await.body["state"].take()
    }

    pub async fn exchange(&self, token: &str) -> Reply {
        send(
            self.request("POST", "/v1/sessions")
                .json(&json!({"token": token})),
        )
        .await
    }
}

pub async fn send(request: RequestBuilder) -> Reply {
    let answer = async {
        let reply = request.send().await?;
        let (status, headers, bytes) = (
            reply.status().as_u16(),
            reply.headers().clone(),
            reply.bytes().await?,
        );
        let text = String::from_utf8_lossy(&bytes).into_owned();
        reqwest::Result::Ok(Reply {
            status,
            headers,
            body: serde_json::from_str(&text).unwrap_or_default(),
            text,
        })
    };
    answer.await.unwrap_or_else(|error| Reply {
        text: format!("{error:?}"),
        ..Reply::default()
    })
}

impl Reply {
    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        self.body
    }

    #[track_caller]
    pub fn refused(self, status: u16, code: &str) -> String {
        assert_eq!((self.status, self.code()), (status, code), "{}", self.text);
        assert_eq!(self.header("content-type"), "application/problem+json");
        assert_eq!(
            self.headers.contains_key("retry-after"),
            matches!(status, 429 | 503)
        );
        text(&self.body["detail"])
    }

    pub fn code(&self) -> &str {
        self.body["code"].as_str().unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.status, 0 | 503)
    }
}

pub fn count(replies: &[Reply], status: u16) -> usize {
    replies
        .iter()
        .filter(|reply| reply.status == status)
        .count()
}
