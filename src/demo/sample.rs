//! The sample sales, and what the demo tells its user.

use std::path::Path;

use reqwest::StatusCode;
use serde_json::{Value, json};

use super::data_dir::quote;
use super::pictures::{self, CLAY, MOSS};
use super::ports::{Ports, url};
use crate::sale::Time;
use crate::secret::Secret;

pub(super) const SALE: &str = "trail-runner";
/// Has no captcha, so that curl and wrk can buy.
pub(super) const SCRIPTED_SALE: &str = "stickers";

const COLLECTION: &str = "autumn-drop";
const RAFFLE: &str = "raffle";

/// Long enough to enter, and short enough to wait for.
const RAFFLE_OPEN_MS: i64 = 5 * 60 * 1000;
const OPEN_FOR_MS: i64 = 30 * 24 * 3600 * 1000;

fn shoes(shop_url: &str) -> Value {
    let sizes = [41, 42, 43].map(|size| {
        json!({
            "sku": format!("tr-{size}"),
            "name": format!("Size {size}"),
            "price": "89.00",
            "list_price": "139.00",
            "stock": 50,
        })
    });
    json!({
        "title": "Trail Runner, first edition",
        "description": "One hundred and fifty numbered pairs, one per customer.\n\
            A pair that is not paid for within two minutes goes back on sale.",
        "image_url": pictures::address(shop_url, "shoe", MOSS.0),
        "pay_within_seconds": 120,
        "items": sizes,
    })
}

fn stickers() -> Value {
    json!({
        "title": "Sticker pack",
        "description": "This sale has no captcha, so you can buy with curl.",
        "captcha": "none",
        "max_quantity": 3,
        "pay_within_seconds": 600,
        "items": [{"sku": "pack", "name": "Pack of ten", "price": "4.50", "stock": 1000}],
    })
}

fn collection(shop_url: &str) -> Value {
    let clothing = ["XS", "S", "M", "L", "XL", "XXL"].as_slice();
    let products = [
        ("Hoodie", "79.00", clothing),
        ("Tee", "29.00", clothing),
        ("Cap", "24.00", &["One size"]),
    ];
    let mut items = Vec::new();
    for (product, price, sizes) in products {
        for (colour, _) in [MOSS, CLAY] {
            items.extend(sizes.iter().map(|size| {
                json!({
                    "sku": format!("{product}-{colour}-{size}").to_lowercase().replace(' ', "-"),
                    "name": format!("{product}, {colour}, {size}"),
                    "product": product,
                    "options": {"Colour": colour, "Size": size},
                    "image_url": pictures::address(shop_url, product, colour),
                    "price": price,
                    "stock": 10,
                })
            }));
        }
    }
    json!({
        "title": "The autumn drop",
        "description": "Three pieces in two colours, made once.",
        "max_quantity": 2,
        "max_per_buyer": 2,
        "pay_within_seconds": 600,
        "items": items,
        "translations": {"de": {
            "title": "Der Herbst-Drop",
            "description": "Drei Teile in zwei Farben, einmalig gefertigt.",
            "names": {"Colour": "Farbe", "Size": "Größe", "Moss": "Moos", "Clay": "Ton", "Tee": "T-Shirt", "Cap": "Kappe"},
        }},
    })
}

fn raffle(shop_url: &str, now: Time) -> Value {
    json!({
        "title": "Trail Runner, the prototype pairs",
        "description": "Five pairs, by a draw that you can check.",
        "image_url": pictures::address(shop_url, "shoe", CLAY.0),
        "captcha": "pow",
        "draw_at": now.plus_ms(RAFFLE_OPEN_MS),
        "pay_within_seconds": 600,
        "items": [{"sku": "prototype", "name": "Prototype pair", "price": "149.00", "stock": 5}],
    })
}

pub(super) async fn open(
    client: &reqwest::Client,
    ports: &Ports,
    admin_token: &Secret,
) -> anyhow::Result<()> {
    let send = |request: reqwest::RequestBuilder, body: &Value| {
        request.bearer_auth(admin_token.expose()).json(body).send()
    };
    let sales_url = format!("{}/v1/sales", url(ports.admin));
    let now = Time::now();
    let shop_url = url(ports.outside);
    // On a later start the sales exist, and only these may be out of date.
    let set_current_fields = |sale: &mut Value| {
        sale["ends_at"] = json!(now.plus_ms(OPEN_FOR_MS));

        sale["sign_in_url"] = json!(url(ports.public_storefront) + "/sign-in");
        sale["checkout_url"] = json!(url(ports.public_storefront) + "/checkout");
    };
    let samples = [
        (COLLECTION, collection(&shop_url)),
        (RAFFLE, raffle(&shop_url, now)),
        (SALE, shoes(&shop_url)),
        (SCRIPTED_SALE, stickers()),
    ];
    for (id, mut sale) in samples {
        let mut edit = json!({"image_url": sale["image_url"]});
        set_current_fields(&mut edit);
        let edited = send(client.patch(format!("{sales_url}/{id}")), &edit).await?;
        if edited.status() == StatusCode::NOT_FOUND {
            sale["id"] = json!(id);
            sale["currency"] = json!("EUR");
            sale["starts_at"] = json!(now);
            set_current_fields(&mut sale);
            send(client.post(&sales_url), &sale)
                .await?
                .error_for_status()?;
        }
    }
    Ok(())
}

/// The welcome shows it, so it is a key that the next start revokes, and not the admin token.
pub(super) async fn dashboard_token(
    client: &reqwest::Client,
    ports: &Ports,
    admin_token: &Secret,
) -> anyhow::Result<String> {
    let keys = format!("{}/v1/keys", url(ports.admin));
    client
        .delete(format!("{keys}/demo"))
        .bearer_auth(admin_token.expose())
        .send()
        .await?;
    let request = client
        .post(keys)
        .bearer_auth(admin_token.expose())
        .json(&json!({"name": "demo", "role": "admin"}));
    let key: Value = request.send().await?.error_for_status()?.json().await?;
    Ok(key["token"].as_str().unwrap_or_default().into())
}

pub(super) fn welcome(
    ports: &Ports,
    environment_file: &Path,
    has_nginx: bool,
    dashboard_token: &str,
) -> String {
    let buyers = url(ports.buyers);
    let admin = url(ports.admin);
    let shop = url(ports.outside);
    let front = if has_nginx {
        "nginx in front of two edges"
    } else {
        "one edge, without nginx"
    };
    let environment = quote(&environment_file.to_string_lossy());
    format!(
        r#"
flashsale is running ({front}). Ctrl-C stops everything.

  Buy something     {buyers}/s/{SALE}
  A branded drop    {buyers}/s/{COLLECTION}
  A raffle          {buyers}/s/{RAFFLE}   (drawn five minutes after the first start)
  Read your mail    {shop}/mailbox   (a stand-in, as is the payment page)
  Send in a crowd   {shop}/
  Watch it sell     {admin}/#token={dashboard_token}

In another terminal:

  . {environment}
  flashsale sale list
  flashsale audit {SALE}

Buy with curl:

  field() {{ sed "s/.*\"$1\":\"\([^\"]*\)\".*/\1/"; }}
  session=$(curl -s {buyers}/v1/sessions -d "{{\"token\":\"$(flashsale token ann)\"}}" | field session)
  hidden=$(curl -s -X POST -H "Authorization: Bearer $session" {buyers}/v1/sales/{SCRIPTED_SALE}/path | field path)
  curl -s -X POST -H "Authorization: Bearer $session" "{buyers}$hidden"; echo; sleep 1
  curl -s -H "Authorization: Bearer $session" {buyers}/v1/sales/{SCRIPTED_SALE}/result; echo
"#
    )
}
