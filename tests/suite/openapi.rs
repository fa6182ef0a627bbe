//! Both OpenAPI documents, against real replies.

use std::collections::BTreeSet;

use crate::support::*;

struct Contract<'a> {
    site: &'a Site,
    token: &'a str,
    document: Value,
    untried: BTreeSet<String>,
    /// Added to each path.
    query: &'a str,
}

impl<'a> Contract<'a> {
    async fn of(site: &'a Site, token: &'a str) -> Self {
        let document = site.get("/openapi.json").await.expect(200);
        let operations = document["paths"]
            .as_object()
            .unwrap()
            .values()
            .flat_map(|path| path.as_object().unwrap().values());
        Self {
            untried: operations
                .map(|operation| text(&operation["operationId"]))
                .collect(),
            site,
            token,
            document,
            query: "",
        }
    }

    fn validate(&self, content: &Value, instance: &Value) {
        let schema =
            json!({"allOf": [content["schema"]], "components": self.document["components"]});
        jsonschema::validate(&schema, instance)
            .unwrap_or_else(|error| panic!("{error} in {instance}"));
    }

    /// Calls the operation with these path parameters, and checks request and reply against it.
    async fn call(&mut self, name: &str, parameters: &[&str], body: Value, status: u16) -> Reply {
        let paths = self.document["paths"].as_object().unwrap();
        let mut operations = paths.iter().flat_map(|(path, item)| {
            item.as_object()
                .unwrap()
                .iter()
                .map(move |(method, o)| (path, method, o))
        });
        let (template, method, operation) = operations
            .find(|(.., operation)| operation["operationId"] == name)
            .unwrap();
        let mut parameters = parameters.iter();
        let path: Vec<_> = template
            .split('/')
            .map(|part| {
                if part.starts_with('{') {
                    parameters.next().unwrap()
                } else {
                    part
                }
            })
            .collect();
        if !body.is_null() {
            self.validate(
                &operation["requestBody"]["content"]["application/json"],
                &body,
            );
        }
        let reply = self
            .site
            .call(
                self.token,
                &method.to_uppercase(),
                &(path.join("/") + self.query),
                body,
            )
            .await;
        assert_eq!(reply.status, status, "{name}: {}", reply.text);

        let documented = &operation["responses"][if status < 400 {
            status.to_string()
        } else {
            "default".into()
        }]["content"];
        match reply.header("content-type").split(';').next().unwrap() {
            "" => assert_eq!(documented, &json!({}), "{name}"),
            kind if documented[kind]["schema"].is_object() => {
                self.validate(&documented[kind], &reply.body)
            }
            kind => assert!(
                documented[kind].is_object() || documented["*/*"].is_object(),
                "{name}: {kind}"
            ),
        }
        self.untried.remove(name);
        reply
    }

    async fn call_shared_routes(&mut self, page: &str) {
        let html = self.call(page, &[], Value::Null, 200).await.text;
        let asset: Vec<_> = crate::caching::asset_paths(&html)[0].split('/').collect();
        self.call("asset", &asset[2..], Value::Null, 200).await;
        for name in ["health", "ready", "openapi", "sales"] {
            self.call(name, &[], Value::Null, 200).await;
        }
        self.call("sale", &[SALE], Value::Null, 200).await;
        self.call("sale", &["unknown"], Value::Null, 404).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_operation_answers_as_its_document_says() {
    let (stack, _endpoint) = crate::webhooks::with_endpoint(500).await;
    let ann = stack.buyer("ann");
    let (mut edge, mut admin) = (
        Contract::of(stack.edge(), &ann.session).await,
        Contract::of(&stack.workers[0].site, ADMIN_TOKEN).await,
    );
    let none = || Value::Null;
    let rules = json!({"captcha": "math", "pay_within_seconds": 600, "checkout_url": "https://shop.example/", "early_access": {"group": "vip", "starts_at": in_ms(-90_000)}});
    admin.call("create_sale", &[], sale(5, rules), 201).await;
    admin
        .call(
            "create_sale",
            &[],
            sale(
                5,
                json!({"id": "lottery", "paused": true, "draw_at": in_ms(60_000)}),
            ),
            201,
        )
        .await;
    stack.everywhere("open").await;

    edge.call_shared_routes("index_page").await;
    edge.call("front", &["1"], none(), 200).await;
    for script in ["embed_script", "client_module"] {
        edge.call(script, &[], none(), 200).await;
    }
    edge.call("sign_in", &[], json!({"token": shop_token("ann")}), 201)
        .await;
    let challenge = edge.call("challenge", &[SALE], none(), 200).await.body;
    let path = text(
        &edge
            .call("path", &[SALE], ann.solve(&challenge), 200)
            .await
            .body["path"],
    );
    let key = path.rsplit('/').next().unwrap();
    edge.call("result", &[SALE], none(), 200).await;
    edge.call("buy", &[SALE, key], json!({"sku": "a", "quantity": 1}), 202)
        .await;
    let order = ann.order().await;
    edge.call("buy", &[SALE, key], none(), 200).await;
    edge.call("withdraw", &[SALE, "clm_0000000000000000"], none(), 404)
        .await;
    for (name, status) in [
        ("sale_page", 200),
        ("time", 200),
        ("session", 200),
        ("sign_out", 204),
    ] {
        edge.call(name, &[SALE], none(), status).await;
    }

    admin.call_shared_routes("dashboard").await;
    admin.call("order", &[&order], none(), 200).await;
    admin
        .call("extend", &[&order], json!({"pay_by": in_ms(900_000)}), 200)
        .await;
    let heartbeat = json!({"checkout_url": "https://shop.example/pay", "ok": true});
    let report = json!({
        "order": order,
        "provider": "bank",
        "reference": "declined",
        "status": "voided",
        "currency": "EUR",
        "authorized_amount": "19.90",
        "captured_amount": "0",
    });
    for (name, body, status) in [
        ("checkout_heartbeat", heartbeat, 200),
        ("checkouts", none(), 200),
        ("report_payment", report, 200),
        ("search_payments", json!({"references": ["declined"]}), 200),
        (
            "lease_payments",
            json!({"provider": "bank", "limit": 1}),
            200,
        ),
        ("lease_notifications", json!({"limit": 1}), 200),
        ("report_refusal", json!({"detail": "too cheap"}), 204),
    ] {
        admin.call(name, &[&order], body, status).await;
    }
    let incidents = admin.call("incidents", &[], none(), 200).await.body;
    let incident = text(&incidents["incidents"][0]["id"]);
    admin
        .call("resolve_incident", &[&incident], none(), 200)
        .await;
    admin.query = "?checkout_url=https://shop.example/pay";
    admin.call("remove_checkout", &[], none(), 204).await;
    admin.query = "";
    admin
        .call("confirm", &[&order], json!({"reference": "payment"}), 200)
        .await;
    admin
        .call("change", &[&order], json!({"sku": "a", "quantity": 1}), 200)
        .await;
    let hook = json!({"url": "http://127.0.0.1:1/hook", "types": ["claim.withdrawn"]});
    let webhook = text(&admin.call("add_webhook", &[], hook.clone(), 201).await.body["id"]);
    admin.call("edit_webhook", &[&webhook], hook, 200).await;
    for (name, status) in [
        ("webhooks", 200),
        ("webhook", 200),
        ("rotate_webhook", 200),
        ("remove_webhook", 204),
    ] {
        admin.call(name, &[&webhook], none(), status).await;
    }
    admin.call("cancel", &[&order], json!({}), 409).await;
    admin
        .call("cancel", &[&order], json!({"refunded": true}), 200)
        .await;
    admin
        .call("edit_sale", &[SALE], json!({"title": "Encore"}), 200)
        .await;
    admin
        .call("set_stock", &[SALE, "a"], json!({"stock": 9}), 200)
        .await;
    for name in ["block", "unblock", "add_members", "remove_members"] {
        admin
            .call(name, &[SALE, "vip"], json!({"buyers": ["bot"]}), 200)
            .await;
    }
    for (name, body, status) in [
        ("preview_edit", json!({"title": "Once more"}), 200),
        ("clone_sale", json!({"id": "copy"}), 201),
        ("add_key", json!({"name": SALE, "role": "viewer"}), 201),
        ("keys", none(), 200),
        ("revoke_key", none(), 204),
        ("erase", json!({"buyer": "bot"}), 200),
        ("read_sheet", none(), 400),
        ("read_buyer_sheet", none(), 400),
    ] {
        admin.call(name, &[SALE], body, status).await;
    }
    admin.query = "?buyer=ann";
    admin.call("buyer", &[], none(), 200).await;
    admin.query = "?contains=an";
    admin.call("find_buyer_ids", &[], none(), 200).await;
    admin.query = "";
    for name in [
        "summaries",
        "status",
        "me",
        "report",
        "history",
        "settings_history",
        "orders",
        "claims",
        "orders_csv",
        "claims_csv",
        "entrants",
        "audit",
        "recovery",
        "recover",
        "discard",
        "abort",
        "events",
        "backlog",
        "metrics",
        "replay_failing",
    ] {
        admin.call(name, &[SALE], none(), 200).await;
    }
    for contract in [&mut edge, &mut admin] {
        contract.call("proof", &[SALE], none(), 404).await;
    }
    admin.call("replay", &["1"], none(), 200).await;
    admin.call("delete_sale", &["lottery"], none(), 204).await;
    assert_eq!((edge.untried, admin.untried), Default::default());
}

#[tokio::test(flavor = "multi_thread")]
async fn schemathesis_finds_no_server_error_and_no_undocumented_reply() {
    let stack = Stack::start_stores()
        .set("LIMIT_PER_SECOND", 10_000)
        .run(1, 1)
        .await
        .open(1000, json!({}))
        .await;
    let ann = stack.buyer("ann");
    let (order, path) = (ann.win().await, ann.path());
    // With real ids, generated bodies get past the 404s.
    let ids = format!(
        "[parameters]\n\"path.sale\" = \"drop\"\n\"path.sku\" = \"a\"\n\"path.id\" = \"{order}\"\n\"path.key\" = \"{}\"\n",
        path.rsplit('/').next().unwrap()
    );
    let program = std::env::var("SCHEMATHESIS").unwrap_or("schemathesis".into());
    // Without them, the coverage phase would only repeat the same 404.
    for (config, phases) in [
        ("", "--phases=fuzzing"),
        (&ids, "--phases=coverage,fuzzing"),
    ] {
        for (site, token) in [
            (stack.edge(), &*ann.session),
            (&stack.workers[0].site, ADMIN_TOKEN),
        ] {
            let mut command = std::process::Command::new(&program);
            command.current_dir(stack.dir.path()).args([
                "--config-file",
                &stack.file("schemathesis.toml", config),
                "run",
            ]);
            command.args([
                format!("{}/openapi.json", site.url),
                format!("--header=Authorization: Bearer {token}"),
            ]);
            command.args([
                "--seed=1",
                "--max-examples=25",
                phases,
                "--suppress-health-check=all",
            ]);
            // It would end the session that all the others need.
            command.arg("--exclude-operation-id=sign_out");
            // The worker would call whatever address it made up.
            command.arg("--exclude-operation-id=add_webhook");
            command.arg("--checks=not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance");
            Ran::from(
                command
                    .output()
                    .expect("schemathesis, which scripts/test installs"),
            )
            .ok();
        }
    }
    assert!(
        !stack.edges[0].log().contains("panicked") && !stack.workers[0].log().contains("panicked")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn generated_typescript_narrows_events_and_checks_patches() {
    let stack = Stack::start_stores().run(1, 1).await;
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let run_node_program = |program: &str, arguments: &[&str]| {
        let mut command = std::process::Command::new("node");
        command.arg(root.join(program)).args(arguments);
        Ran::from(command.current_dir(stack.dir.path()).output().unwrap()).ok();
    };
    for (name, site) in [("admin", &stack.workers[0].site), ("edge", stack.edge())] {
        let document = stack.file("openapi.json", site.get("/openapi.json").await.text);
        let generator = "tests/client/node_modules/.bin/openapi-typescript";
        run_node_program(generator, &[&document, "--output", &format!("{name}.ts")]);
    }
    stack.file("usage.ts", include_str!("../client/usage.ts"));
    run_node_program(
        "node_modules/.bin/tsc",
        &["--strict", "--noEmit", "usage.ts", "edge.ts"],
    );
}
