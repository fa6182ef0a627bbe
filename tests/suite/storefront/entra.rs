//! Sign-in with a fake of Microsoft Entra.

use std::collections::HashMap;
use std::process::Command;

use flashsale::servers::Process;
use url::Url;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn multi_tenant_issuer_signs_in_only_addresses_of_verified_domains() {
    let provider_port = free_port().unwrap();
    let provider = Site::at(provider_port);
    let shop = Shop::open_with(1, json!({}), |settings, _| {
        settings.insert("OIDC_ISSUER", format!("{}/common/v2.0", provider.url));
        settings.insert("OIDC_CLIENT_ID", "storefront".into());
    })
    .await;
    let mut node = Command::new("node");
    node.args([format!("{HERE}/entra.js"), provider_port.to_string()]);
    let _process = Process::start("entra", node, &shop.stack.dir.path().join("entra.log")).unwrap();
    wait_until!(provider.get("/keys").await.status == 200);

    for (mut claims, is_accepted) in [
        (json!({"xms_edov": true}), true),
        (json!({"xms_edov": "1"}), true),
        (json!({"xms_edov": false}), false),
        (json!({}), false),
        (json!({"xms_edov": true, "tid": "tenant-2"}), false),
    ] {
        let mut visitor = Visitor::new();
        visitor.go(&shop.at("/sign-in/provider?sale=drop")).await;
        let query: HashMap<_, _> = Url::parse(&visitor.url)
            .unwrap()
            .query_pairs()
            .into_owned()
            .collect();
        claims["nonce"] = json!(query["nonce"]);
        claims["email"] = json!("ann@example.com");
        let callback_query = [("state", &query["state"]), ("code", &claims.to_string())];
        let callback = Url::parse_with_params(&query["redirect_uri"], callback_query).unwrap();
        assert_eq!(
            visitor.go(callback.as_str()).await.url.contains("#token="),
            is_accepted,
            "{claims}"
        );
    }
}
