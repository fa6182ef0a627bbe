//! What may be cached, and for how long.

use crate::support::*;

pub fn asset_paths(html: &str) -> Vec<&str> {
    html.split('"')
        .filter(|part| part.starts_with("/assets/") && !part.ends_with('/'))
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn pages_are_the_same_for_everyone_and_revalidate() {
    let stack = Stack::selling(1, json!({})).await;
    let (edge, page) = (stack.edge(), stack.edge().get("/s/drop").await);
    assert_eq!(page.header("cache-control"), "public, max-age=60");
    assert!(
        page.header("content-security-policy")
            .starts_with("default-src 'none'; script-src 'self' 'sha256-")
    );
    let ann = stack.buyer("ann");
    assert_eq!(
        stack.edges[1]
            .site
            .call(&ann.session, "GET", "/s/other", Value::Null)
            .await
            .text,
        page.text
    );

    let weak = format!("\"other\", W/{}", page.header("etag"));
    for (name, value, status) in [
        ("if-none-match", page.header("etag"), 304),
        ("if-none-match", &weak, 304),
        ("if-none-match", "\"other\"", 200),
        ("if-modified-since", page.header("last-modified"), 304),
        ("if-modified-since", "Sat, 01 Jan 2000 00:00:00 GMT", 200),
    ] {
        assert_eq!(
            send(edge.request("GET", "/s/drop").header(name, value))
                .await
                .status,
            status,
            "{name}: {value}"
        );
    }

    for path in asset_paths(&page.text) {
        let asset = edge.get(path).await;
        assert_eq!(
            asset.header("cache-control"),
            "public, max-age=31536000, immutable",
            "{path}"
        );
    }

    edge.get("/assets/0123456789abcdef/sale.js")
        .await
        .refused(404, "not_found");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sale_is_cacheable_for_a_second_and_nothing_about_a_buyer_is() {
    let stack = Stack::selling(1, json!({})).await;
    let (edge, ann) = (stack.edge(), stack.buyer("ann"));
    let open = edge.get("/v1/sales/drop").await;
    assert_eq!(open.header("cache-control"), "public, max-age=1");
    let revalidate = async || {
        send(
            stack.edges[1]
                .site
                .request("GET", "/v1/sales/drop")
                .header("if-none-match", open.header("etag")),
        )
        .await
        .status
    };
    assert_eq!(revalidate().await, 304);

    let private = [
        edge.exchange(&shop_token("ann")).await,
        ann.ask("challenge", Value::Null).await,
        ann.ask("path", Value::Null).await,
        ann.buy().await,
        ann.result().await,
        stack.buyer("bo").buy().await,
        edge.get("/v1/time").await,
    ];
    private
        .iter()
        .for_each(|reply| assert_eq!(reply.header("cache-control"), "no-store", "{}", reply.text));
    wait_until!(revalidate().await == 200);
}
