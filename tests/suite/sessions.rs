//! Shop tokens, sessions, hidden paths, origins and limits per address.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, Ed25519KeyPair};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};

use crate::support::*;

fn claims(changes: Value) -> Value {
    let mut claims = json!({"sub": "ann", "aud": "flashsale", "exp": Time::now().seconds() + 600});
    claims
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    claims
        .as_object_mut()
        .unwrap()
        .retain(|_, value| !value.is_null());
    claims
}

fn signed(secret: &str, changes: Value) -> String {
    jsonwebtoken::encode(
        &Header::default(),
        &claims(changes),
        &EncodingKey::from_secret(secret.as_bytes()).unwrap(),
    )
    .unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_works_on_every_edge_as_cookie_or_bearer() {
    let stack = Stack::selling(1, json!({})).await;
    let reply = stack
        .edge()
        .exchange(&signed(SHOP_SECRET, json!({"sub": 42})))
        .await;
    let cookie = reply.header("set-cookie").to_owned();
    assert!(
        cookie.contains("HttpOnly")
            && cookie.contains("SameSite=Lax")
            && !cookie.contains("Secure"),
        "{cookie}"
    );
    let created = reply.expect(201);
    assert_eq!(created["buyer"], "42");
    assert!((time(&created["expires_at"]).0 - in_ms(12 * 3_600_000).0).abs() < 60_000);

    let other = &stack.edges[1].site;
    let cookies = format!("theme=dark; {}", cookie.split(';').next().unwrap());
    let path = send(
        other
            .request("POST", "/v1/sales/drop/path")
            .header("cookie", cookies),
    )
    .await
    .expect(200);
    other
        .call(
            &text(&created["session"]),
            "POST",
            &text(&path["path"]),
            Value::Null,
        )
        .await
        .expect(202);
    stack.buyer("42").reaches("won").await;
    assert!(
        send(other.request("DELETE", "/v1/sessions"))
            .await
            .header("set-cookie")
            .contains("Max-Age=0")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn bad_tokens_get_401() {
    let stack = Stack::selling(1, json!({})).await;
    let now = Time::now().seconds();
    let unsigned = [json!({"alg": "none"}), claims(json!({}))]
        .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
    let mut tokens = vec![
        signed(SECRET, json!({})),
        format!("{}.", unsigned.join(".")),
        String::new(),
        stack.buyer("ann").session,
    ];
    let faults = [
        json!({"exp": now - 2}),
        json!({"exp": null}),
        json!({"aud": "shop"}),
        json!({"aud": null}),
        json!({"nbf": now + 300}),
        json!({"sub": null}),
        json!({"sub": ""}),
        json!({"sub": 1.5}),
        json!({"sub": "a\u{0}b"}),
        json!({"sub": "x".repeat(256)}),
    ];
    tokens.extend(faults.map(|fault| signed(SHOP_SECRET, fault)));
    for token in tokens {
        stack
            .edge()
            .exchange(&token)
            .await
            .refused(401, "unauthenticated");
    }
    let stale =
        flashsale::edge::Session::new("ann".parse().unwrap(), &[], in_ms(-12 * 3_600_000 - 5000))
            .unwrap();
    for session in [
        shop_token("ann"),
        stale.seal(&signer()),
        stack.buyer("ann").session.replace('A', "B"),
    ] {
        Buyer {
            session,
            ..stack.buyer("ann")
        }
        .buy()
        .await
        .refused(401, "unauthenticated");
    }
    stack
        .edge()
        .get("/v1/sales/drop/result")
        .await
        .refused(401, "unauthenticated");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_path_is_useless_to_another_buyer_in_another_sale_or_after_it_expires() {
    let stack = Stack::selling(5, json!({"path_ttl_seconds": 1})).await;
    stack.create(5, json!({"id": "other"})).await;
    let ann = stack.buyer("ann");
    let hidden = ann.ask("path", Value::Null).await.expect(200);
    let path = text(&hidden["path"]);
    stack
        .buyer("bo")
        .post(&path, Value::Null)
        .await
        .refused(403, "invalid_path");
    ann.post(&path.replace("/drop/", "/other/"), Value::Null)
        .await
        .refused(403, "invalid_path");
    sleep_until(time(&hidden["expires_at"]).plus_ms(300)).await;
    ann.post(&path, Value::Null)
        .await
        .refused(403, "invalid_path");
    assert_eq!(ann.status().await, "none");
}

#[tokio::test(flavor = "multi_thread")]
async fn keys_from_a_jwks_file_verify_and_rotate_without_a_restart() {
    let stack = Stack::start_stores();
    let rsa = aws_lc_rs::rsa::KeyPair::generate(aws_lc_rs::rsa::KeySize::Rsa2048)
        .unwrap()
        .as_der()
        .unwrap();
    let ec = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING)
        .unwrap()
        .to_pkcs8v1()
        .unwrap();
    let ed = Ed25519KeyPair::generate().unwrap().to_pkcs8v1().unwrap();
    // PKCS #8 is PKCS #1 behind a 26-byte header.
    let keys = [
        (
            Algorithm::RS256,
            EncodingKey::from_rsa_der(&rsa.as_ref()[26..]),
        ),
        (Algorithm::ES256, EncodingKey::from_ec_der(ec.as_ref())),
        (Algorithm::EdDSA, EncodingKey::from_ed_der(ed.as_ref())),
    ];
    let jwks = |keys: &[(Algorithm, EncodingKey)]| {
        json!({"keys": keys.iter().map(|(algorithm, key)| Jwk::from_encoding_key(key, *algorithm).unwrap()).collect::<Vec<_>>()}).to_string()
    };
    let tokens = keys.each_ref().map(|(algorithm, key)| {
        jsonwebtoken::encode(&Header::new(*algorithm), &claims(json!({})), key).unwrap()
    });
    let file = stack.file("keys.json", jwks(&keys[..2]));
    let stack = stack
        .set("SHOP_KEYS", file)
        .set("SHOP_SECRET", "")
        .set("FAILURES_PER_MINUTE", 100_000)
        .run(1, 1)
        .await;
    let statuses = async || {
        all(tokens
            .iter()
            .map(async |token| stack.edge().exchange(token).await.status))
        .await
    };
    assert_eq!(statuses().await, [201, 201, 401]);
    stack
        .edge()
        .exchange(&signed(&jwks(&keys[..2]), json!({})))
        .await
        .refused(401, "unauthenticated");

    stack.file("keys.json", jwks(&keys[1..]));
    wait_until!(statuses().await == [401, 201, 201]);
    stack.file("keys.json", "{");
    wait_until!(stack.edges[0].log().contains("previous keys"));
    assert_eq!(statuses().await, [401, 201, 201]);
}

#[tokio::test(flavor = "multi_thread")]
async fn every_secret_rotates_without_turning_anyone_away() {
    let mut stack = Stack::selling(5, json!({"captcha": "math"})).await;
    let ann = stack.buyer("ann");
    let challenge = ann.ask("challenge", Value::Null).await.expect(200);
    let fresh = |name: &str| format!("a-fresh-secret-for-the-setting-{name}");
    for (name, alternative) in [
        ("SECRET", "SECRET_ALT"),
        ("SHOP_SECRET", "SHOP_SECRET_ALT"),
        ("ADMIN_TOKEN", "ADMIN_TOKEN_ALT"),
        ("ORDERS_TOKEN", "ORDERS_TOKEN_ALT"),
    ] {
        for daemon in [&mut stack.edges[0], &mut stack.workers[0]] {
            let old = daemon.settings.insert(name, fresh(name)).unwrap();
            daemon.settings.insert(alternative, old);
        }
    }
    stack.workers[0].restart().await;
    stack.edges[0].restart().await;

    let ann = ann.on(stack.edge());
    ann.ask("path", ann.solve(&challenge)).await.expect(200);
    ann.buy().await.expect(202);
    for secret in [SHOP_SECRET, &fresh("SHOP_SECRET")] {
        stack
            .edge()
            .exchange(&signed(secret, json!({})))
            .await
            .expect(201);
    }
    for token in [
        ADMIN_TOKEN,
        ORDERS_TOKEN,
        &fresh("ADMIN_TOKEN"),
        &fresh("ORDERS_TOKEN"),
    ] {
        stack.workers[0]
            .site
            .call(token, "GET", "/v1/events", Value::Null)
            .await
            .expect(200);
    }
    stack.edges[0].settings.remove("SECRET_ALT");
    stack.edges[0].restart().await;
    ann.on(stack.edge())
        .result()
        .await
        .refused(401, "unauthenticated");
}

#[tokio::test(flavor = "multi_thread")]
async fn only_allowed_origins_get_cors_or_may_use_the_cookie() {
    let stack = Stack::start_stores()
        .set("ALLOWED_ORIGINS", "https://Shop.example/")
        .run(1, 1)
        .await
        .open(5, json!({}))
        .await;
    let (edge, ann) = (stack.edge(), stack.buyer("ann"));
    let from = |origin: &str, method, path: &str| {
        let request = edge
            .request(method, path)
            .header("origin", origin)
            .json(&json!({"token": shop_token("ann")}));
        send(request.header("cookie", format!("flashsale_session={}", ann.session)))
    };
    for origin in [
        "https://evil.example",
        "https://shop.example.evil.example",
        "null",
    ] {
        assert_eq!(
            from(origin, "OPTIONS", "/v1/sales/drop/path")
                .await
                .header("access-control-allow-origin"),
            ""
        );
        for (method, path) in [
            ("POST", "/v1/sales/drop/path"),
            ("POST", &ann.path()),
            ("POST", "/v1/sessions"),
            ("DELETE", "/v1/sessions"),
        ] {
            from(origin, method, path).await.refused(403, "forbidden");
        }
    }
    from(&edge.url, "POST", "/v1/sales/drop/path")
        .await
        .expect(200);
    let preflight = from("https://shop.example", "OPTIONS", "/v1/sales/drop/path").await;
    assert!(
        preflight
            .header("access-control-allow-headers")
            .contains("authorization")
    );
    let allowed = from("https://shop.example", "POST", "/v1/sales/drop/path").await;
    assert_eq!(
        (
            allowed.status,
            allowed.header("access-control-allow-origin")
        ),
        (200, "https://shop.example")
    );
    assert_eq!(edge.get("/v1/sales/drop").await.header("vary"), "Origin");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_flood_of_bad_tokens_is_limited_without_locking_out_a_campus() {
    let stack = Stack::start_stores()
        .set("TRUSTED_PROXIES", "10.0.0.0/8")
        .run(1, 1)
        .await
        .open(500, json!({}))
        .await;
    let (edge, started) = (stack.edge(), Instant::now());
    let forged = |n: u32| {
        edge.request("GET", "/v1/sales/drop/result")
            .bearer_auth("bad")
            .header("x-forwarded-for", format!("198.51.{}.{}", n / 200, n % 200))
    };
    let flood = all((0..400).map(|n| send(forged(n)))).await;
    assert!((60..=61 + started.elapsed().as_secs() as usize).contains(&count(&flood, 401)));
    assert_eq!(count(&flood, 401) + count(&flood, 429), 400);

    all((0..500).map(async |n| {
        let session = text(
            &edge
                .exchange(&shop_token(&format!("student-{n}")))
                .await
                .expect(201)["session"],
        );
        let hidden = edge
            .call(&session, "POST", "/v1/sales/drop/path", Value::Null)
            .await
            .expect(200);
        edge.call(&session, "POST", &text(&hidden["path"]), Value::Null)
            .await
            .expect(202);
    }))
    .await;
    stack.sell_out(500).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_time_in_milliseconds_is_refused_by_name_and_one_group_may_be_a_string() {
    let stack = Stack::start().await;
    for field in ["exp", "nbf"] {
        let token = signed(SHOP_SECRET, json!({field: in_ms(60_000).0}));
        let detail = stack
            .edge()
            .exchange(&token)
            .await
            .refused(401, "unauthenticated");
        assert!(
            detail.contains(&format!("{field} is in milliseconds")),
            "{detail}"
        );
    }
    let token = signed(SHOP_SECRET, json!({"groups": "gold members"}));
    let session = stack.edge().exchange(&token).await.expect(201);
    assert_eq!(session["groups"], json!(["gold members"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_keys_own_algorithm_and_curve_are_honoured_or_refused_on_loading() {
    let stack = Stack::start_stores();
    let rsa = aws_lc_rs::rsa::KeyPair::generate(aws_lc_rs::rsa::KeySize::Rsa2048).unwrap();
    let rsa = EncodingKey::from_rsa_der(&rsa.as_der().unwrap().as_ref()[26..]);
    let p384 = EcdsaKeyPair::generate(&aws_lc_rs::signature::ECDSA_P384_SHA384_FIXED_SIGNING);
    let p384 = EncodingKey::from_ec_der(p384.unwrap().to_pkcs8v1().unwrap().as_ref());
    let keys = [
        (Algorithm::PS256, &rsa),
        (Algorithm::RS512, &rsa),
        (Algorithm::ES384, &p384),
    ];
    let jwks = json!(keys.map(|(algorithm, key)| Jwk::from_encoding_key(key, algorithm).unwrap()));
    let file = stack.file("keys.json", json!({"keys": jwks}).to_string());
    let stack = stack.set("SHOP_KEYS", file).run(1, 1).await;
    let status = async |algorithm, key| {
        let token = jsonwebtoken::encode(&Header::new(algorithm), &claims(json!({})), key);
        stack.edge().exchange(&token.unwrap()).await.status
    };
    for (algorithm, key) in keys {
        assert_eq!(status(algorithm, key).await, 201, "{algorithm:?}");
    }
    assert_eq!(status(Algorithm::RS256, &rsa).await, 401);

    for (field, value) in [("crv", "P-521"), ("alg", "ES256")] {
        let mut key = jwks[2].clone();
        key[field] = value.into();
        stack.file("keys.json", json!({"keys": [key]}).to_string());
        crate::daemons::fails_to_start(FLASHSALE, &stack.settings, &format!("its {field}"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn signing_out_ends_that_session_on_every_edge_and_no_other_exclusive() {
    let mut stack = Stack::start_stores().run(2, 1).await;
    let mut sessions = Vec::new();
    for _ in 0..3 {
        sessions.push(text(
            &stack.edge().exchange(&shop_token("ann")).await.expect(201)["session"],
        ));
        sleep_ms(2).await;
    }
    let statuses = async |edge: &Site| {
        all(sessions.iter().map(async |session| {
            edge.call(session, "GET", "/v1/sessions", Value::Null)
                .await
                .status
        }))
        .await
    };
    let by_cookie = format!("flashsale_session={}", sessions[1]);
    for _ in 0..2 {
        stack
            .edge()
            .call(&sessions[0], "DELETE", "/v1/sessions", Value::Null)
            .await
            .expect(204);
        send(
            stack
                .edge()
                .request("DELETE", "/v1/sessions")
                .header("cookie", &by_cookie),
        )
        .await
        .expect(204);
    }
    assert_eq!(statuses(stack.edge()).await, [401, 401, 200]);
    sleep_ms(1000).await;
    assert_eq!(statuses(&stack.edges[1].site).await, [401, 401, 200]);
    stack.edges[1].restart().await;
    assert_eq!(statuses(&stack.edges[1].site).await, [401, 401, 200]);

    stack.redis.process.stop();
    let unheard = stack
        .edge()
        .call(&sessions[2], "DELETE", "/v1/sessions", Value::Null)
        .await;
    assert_eq!((unheard.status, unheard.header("set-cookie")), (503, ""));
}
