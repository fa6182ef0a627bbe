use flashsale::edge::{Session, Signer};
use flashsale::secret::Secret;
use flashsale::shop_token::sign_shop_token;

use super::*;

/// A signed-in buyer. Their session and path are made with the edge's secret, as a load tester's
/// are; the tests of those routes get theirs over HTTP.
#[derive(Clone)]
pub struct Buyer {
    pub name: String,
    pub session: String,
    pub site: Site,
    pub sale: String,
}

pub fn secret(text: &str) -> Secret {
    Secret::required("secret", Some(text)).unwrap()
}

pub fn signer() -> Signer {
    Signer::new(&secret(SECRET), None)
}

pub fn shop_token(name: &str) -> String {
    sign_shop_token(
        &secret(SHOP_SECRET),
        &name.parse().unwrap(),
        &[],
        in_ms(600_000),
    )
}

impl Buyer {
    pub fn new(site: &Site, name: &str, groups: &[&str]) -> Self {
        let groups: Vec<_> = groups.iter().map(ToString::to_string).collect();
        let session = Session::new(name.parse().unwrap(), &groups, Time::now())
            .unwrap()
            .seal(&signer());
        Self {
            name: name.into(),
            session,
            site: site.clone(),
            sale: SALE.into(),
        }
    }

    pub fn on(&self, site: &Site) -> Self {
        Self {
            site: site.clone(),
            ..self.clone()
        }
    }

    pub fn in_sale(&self, sale: &str) -> Self {
        Self {
            sale: sale.into(),
            ..self.clone()
        }
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        self.site.call(&self.session, "POST", path, body).await
    }

    /// `challenge` or `path`.
    pub async fn ask(&self, route: &str, body: Value) -> Reply {
        self.post(&format!("/v1/sales/{}/{route}", self.sale), body)
            .await
    }

    pub fn path(&self) -> String {
        signer().hidden_path(&self.sale, &self.name.parse().unwrap(), in_ms(600_000))
    }

    pub fn solve(&self, challenge: &Value) -> Value {
        flashsale::edge::solve_challenge(
            &signer(),
            &self.sale,
            &self.name.parse().unwrap(),
            challenge,
        )
        .unwrap()
    }

    pub async fn choose(&self, choice: Value) -> Reply {
        self.post(&self.path(), choice).await
    }

    /// The buyer's nth claim.
    pub async fn claim(&self, number: u32, sku: &str, quantity: u32) -> Reply {
        self.choose(json!({"number": number, "sku": sku, "quantity": quantity}))
            .await
    }

    pub async fn buy(&self) -> Reply {
        self.choose(Value::Null).await
    }

    pub async fn result(&self) -> Reply {
        self.site
            .call(
                &self.session,
                "GET",
                &format!("/v1/sales/{}/result", self.sale),
                Value::Null,
            )
            .await
    }

    /// Takes a result that shows the claim.
    pub async fn withdraw(&self, result: &Value) -> Reply {
        let path = format!("/v1/sales/{}/claims/{}", self.sale, text(&result["claim"]));
        self.site
            .call(&self.session, "DELETE", &path, Value::Null)
            .await
    }

    /// Claims one unit, and waits for the ledger's decision.
    pub async fn buy_waiting(&self) -> Reply {
        let request = self.site.request("POST", &self.path());
        send(
            request
                .bearer_auth(&self.session)
                .header("prefer", "wait=30"),
        )
        .await
    }

    /// Claims one unit of the only item, and gives the result once it has this status.
    pub async fn gets(&self, status: &str) -> Value {
        wait_until!(self.buy().await.status == 202);
        self.reaches(status).await
    }

    pub async fn status(&self) -> Value {
        self.result().await.body["status"].take()
    }

    /// Waits until the result has this status.
    pub async fn reaches(&self, status: &str) -> Value {
        let deadline = Instant::now() + Duration::from_secs(40);
        loop {
            let reply = self.result().await;
            if reply.body["status"] == status {
                return reply.body;
            }
            assert!(
                Instant::now() < deadline,
                "{} is not {status}: {}",
                self.name,
                reply.text
            );
            sleep_ms(60).await;
        }
    }

    /// The id of the order that this buyer has or is about to get.
    pub async fn order(&self) -> String {
        text(&self.reaches("won").await["order"]["id"])
    }

    /// Buys, waiting for a unit to be on sale, and gives the order's id.
    pub async fn win(&self) -> String {
        wait_until!(matches!(self.buy().await.status, 200 | 202));
        self.order().await
    }
}
