use std::process::{Command, Output};

use flashsale::servers::{Postgres, Redis};
use tempfile::TempDir;

use super::*;

pub const SALE: &str = "drop";
pub const PASSWORD: &str = "store-password";
pub const SECRET: &str = "edge-secret-edge-secret-edge-secret";
pub const SHOP_SECRET: &str = "shop-secret-shop-secret-shop-secret";
pub const ADMIN_TOKEN: &str = "admin-token-admin-token-admin-token";
pub const ORDERS_TOKEN: &str = "orders-token-orders-token-orders-token";

pub struct Stack {
    pub edges: Vec<Daemon>,
    pub workers: Vec<Daemon>,
    pub redis: Redis,
    pub postgres: Postgres,
    pub settings: Settings,
    pub dir: TempDir,
}

/// A sale that is open, has one item `a` and no captcha, with `changes` applied.
pub fn sale(stock: u32, changes: Value) -> Value {
    let mut sale = json!({
        "id": SALE, "title": "A drop", "currency": "EUR", "captcha": "none",
        "starts_at": in_ms(-60_000), "ends_at": in_ms(3_600_000), "items": [item("a", stock)],
    });
    sale.as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    sale
}

/// For a draw that [`Stack::close_entries`] starts.
pub fn get_deferred_draw_time() -> Time {
    in_ms(1_800_000)
}

pub fn item(sku: &str, stock: u32) -> Value {
    json!({"sku": sku, "name": format!("Item {sku}"), "price": "19.90", "stock": stock})
}

pub fn redis_cli(port: u16, arguments: &[&str]) -> String {
    let program = Redis::program()
        .unwrap()
        .to_string_lossy()
        .replace("-server", "-cli");
    let output = Command::new(program)
        .env("REDISCLI_AUTH", PASSWORD)
        .args(["-p", &port.to_string()])
        .args(arguments)
        .output();
    String::from_utf8_lossy(&output.unwrap().stdout)
        .trim()
        .to_owned()
}

impl Stack {
    /// Redis and Postgres, and no daemon yet.
    pub fn start_stores() -> Self {
        let dir = TempDir::new().unwrap();
        rlimit::increase_nofile_limit(u64::MAX).unwrap();
        let redis = Redis::start(&dir.path().join("redis"), PASSWORD, "").unwrap();
        let postgres = cluster_template::start_postgres(&dir.path().join("postgres"));
        let settings = Settings::from([
            ("REDIS_URL", redis.url()),
            ("DATABASE_URL", postgres.url()),
            ("SECRET", SECRET.into()),
            ("SHOP_SECRET", SHOP_SECRET.into()),
            ("ADMIN_TOKEN", ADMIN_TOKEN.into()),
            ("ORDERS_TOKEN", ORDERS_TOKEN.into()),
        ]);
        Self {
            edges: Vec::new(),
            workers: Vec::new(),
            redis,
            postgres,
            settings,
            dir,
        }
    }

    pub fn set(mut self, name: &'static str, value: impl ToString) -> Self {
        self.settings.insert(name, value.to_string());
        self
    }

    pub async fn run(mut self, edges: usize, workers: usize) -> Self {
        self.workers
            .extend((0..workers).map(|_| Daemon::start(WORKER, &self.settings, self.dir.path())));
        for number in 1..=edges {
            // The default depends on the machine, and both kinds must be tried.
            let mut settings = self.settings.clone();
            settings.insert("THREADS", number.to_string());
            self.edges
                .push(Daemon::start(FLASHSALE, &settings, self.dir.path()));
        }
        for daemon in self.workers.iter_mut().chain(&mut self.edges) {
            daemon.ready().await;
        }
        self
    }

    /// Two edges and a worker.
    pub async fn start() -> Self {
        Self::start_stores().run(2, 1).await
    }

    pub async fn selling(stock: u32, changes: Value) -> Self {
        Self::start().await.open(stock, changes).await
    }

    pub async fn open(self, stock: u32, changes: Value) -> Self {
        self.create(stock, changes).await;
        self
    }

    /// Returns once every edge shows the sale.
    pub async fn create(&self, stock: u32, changes: Value) -> Value {
        let definition = sale(stock, changes);
        let mut reply;
        // A busy machine can make the outcome unknown, and the request is safe to repeat.
        wait_until!({
            reply = self.admin("POST", "/v1/sales", definition.clone()).await;
            !reply.is_unknown()
        });
        let expected_status = if reply.status == 200 { 200 } else { 201 };
        let created = reply.expect(expected_status);
        for edge in &self.edges {
            wait_until!(edge.site.state(&text(&created["id"])).await.is_string());
        }
        created
    }

    pub fn edge(&self) -> &Site {
        &self.edges[0].site
    }

    pub async fn admin(&self, method: &str, path: &str, body: Value) -> Reply {
        self.workers[0]
            .site
            .call(ADMIN_TOKEN, method, path, body)
            .await
    }

    pub async fn read(&self, path: &str) -> Value {
        self.admin("GET", path, Value::Null).await.expect(200)
    }

    pub async fn edit(&self, changes: Value) -> Reply {
        self.admin("PATCH", "/v1/sales/drop", changes).await
    }

    pub async fn restock(&self, stock: u32) -> Reply {
        self.admin(
            "PUT",
            "/v1/sales/drop/items/a/stock",
            json!({"stock": stock}),
        )
        .await
    }

    pub async fn order(&self, action: &str, order: &str, body: Value) -> Reply {
        self.workers[0]
            .site
            .call(
                ORDERS_TOKEN,
                "POST",
                &format!("/v1/orders/{order}/{action}"),
                body,
            )
            .await
    }

    pub async fn pay(&self, order: &str, reference: &str) -> Reply {
        self.order("confirm", order, json!({"reference": reference}))
            .await
    }

    /// A counter of the first item.
    pub async fn units(&self, counter: &str) -> i64 {
        self.read("/v1/sales/drop").await["items"][0][counter]
            .as_i64()
            .unwrap()
    }

    /// All pages of `orders` or `claims`.
    pub async fn rows(&self, table: &str) -> Vec<Value> {
        let (mut rows, mut after) = (Vec::new(), Some(String::new()));
        while let Some(cursor) = after {
            let page = self
                .read(&format!("/v1/sales/drop/{table}?limit=1000&after={cursor}"))
                .await;
            rows.extend(list(&page[table]));
            after = page["next"].as_str().map(Into::into);
        }
        rows
    }

    /// Moves `draw_at` to the present, with an `ends_at` that equals it, so that no set-up races the clock.
    pub async fn close_entries(&self, sale: &str) {
        let now = json!(Time::now());
        // The API refuses to move `draw_at` once there are claims.
        let ttl_seconds = self.sql(&format!(
            "UPDATE flashsale.sales SET wake_at = now(), definition = definition || jsonb_build_object(
                'draw_at', '{now}'::jsonb,
                'ends_at', coalesce(nullif(definition -> 'ends_at', definition -> 'draw_at'), '{now}'))
            WHERE id = '{sale}' RETURNING definition -> 'path_ttl_seconds'"
        ));
        // Any edit publishes the definition.
        let edit = json!({"path_ttl_seconds": ttl_seconds.parse::<u32>().unwrap() + 1});
        self.admin("PATCH", &format!("/v1/sales/{sale}"), edit)
            .await
            .expect(200);
    }

    pub async fn run_draw(&self) {
        self.close_entries(SALE).await;
        self.drawn().await;
    }

    pub async fn drawn(&self) {
        wait_until!(self.sql("SELECT draw FROM flashsale.sales WHERE id = 'drop'") == "drawn");
    }

    /// The entrants' names, best first.
    pub fn ranking(&self) -> Vec<String> {
        let names =
            self.sql("SELECT buyer FROM flashsale.claims WHERE rank < 0 ORDER BY rank, position");
        names.lines().map(Into::into).collect()
    }

    pub async fn refund(&self, order: &str) {
        self.order("cancel", order, json!({"refunded": true}))
            .await
            .expect(200);
    }

    pub async fn settled(&self) {
        wait_until!(self.admin("GET", "/v1/backlog", Value::Null).await.body["claims"] == 0);
    }

    pub async fn everywhere(&self, state: &str) {
        for edge in &self.edges {
            wait_until!(edge.site.state(SALE).await == state);
        }
    }

    pub async fn assert_clean(&self, sale: &str) {
        self.settled().await;
        let audit = self.read(&format!("/v1/sales/{sale}/audit")).await;
        assert!(
            audit["ok"] == true && audit["gate_compared"] == true,
            "{audit}"
        );
    }

    /// Sends fresh buyers until the ledger has no unit free, and checks that exactly the stock went.
    pub async fn sell_out(&self, stock: i64) {
        wait_until!({
            all(self
                .crowd(&format!("late-{}", rand::random::<u32>()), 40)
                .iter()
                .map(Buyer::buy))
            .await;
            self.admin("GET", "/v1/sales/drop", Value::Null).await.body["items"][0]["free"] == 0
        });
        self.everywhere("sold_out").await;
        self.assert_clean(SALE).await;
        let live = self
            .rows("orders")
            .await
            .into_iter()
            .filter(|order| order["state"] == "reserved" || order["state"] == "paid");
        assert_eq!(
            live.map(|order| order["quantity"].as_i64().unwrap())
                .sum::<i64>(),
            stock
        );
    }

    pub fn buyer(&self, name: &str) -> Buyer {
        Buyer::new(self.edge(), name, &[])
    }

    /// Buyers spread over the edges.
    pub fn crowd(&self, prefix: &str, size: usize) -> Vec<Buyer> {
        (0..size)
            .map(|n| {
                Buyer::new(
                    &self.edges[n % self.edges.len()].site,
                    &format!("{prefix}-{n}"),
                    &[],
                )
            })
            .collect()
    }

    pub fn redis(&self, arguments: &[&str]) -> String {
        redis_cli(self.redis.port, arguments)
    }

    /// The one key whose name ends so.
    pub fn key(&self, ending: &str) -> String {
        let key = self.redis(&["KEYS", &format!("*:{ending}")]);
        assert_eq!(key.lines().count(), 1, "{key}");
        key
    }

    pub fn postgres_tool(&self, name: &str) -> Command {
        let mut command = Command::new(Postgres::program(name).unwrap());
        command.args(["-d", &self.postgres.url()]);
        command
    }

    pub fn sql(&self, statements: &str) -> String {
        run(self
            .postgres_tool("psql")
            .args(["-qAtX", "-v", "ON_ERROR_STOP=1", "-c", statements]))
    }

    pub fn back_up(&self) -> std::path::PathBuf {
        let dump = self
            .dir
            .path()
            .join(format!("backup-{}.sql", rand::random::<u32>()));
        run(self
            .postgres_tool("pg_dump")
            .args(["-n", "flashsale", "-f"])
            .arg(&dump));
        dump
    }

    /// These settings, but for a new database on the same server.
    pub fn with_new_database(&self, name: &str, options: &str) -> Settings {
        self.sql(&format!("CREATE DATABASE {name} {options}"));
        let mut settings = self.settings.clone();
        let server = self
            .postgres
            .url()
            .strip_suffix("postgres")
            .unwrap()
            .to_owned();
        settings.insert("DATABASE_URL", server + name);
        settings
    }

    /// The same, with a copy of the ledger in it.
    pub fn with_copy_of_ledger(&self, name: &str) -> Settings {
        let settings = self.with_new_database(name, "");
        let mut psql = Command::new(Postgres::program("psql").unwrap());
        run(psql
            .args(["-qX1", "-d", &settings["DATABASE_URL"], "-f"])
            .arg(self.back_up()));
        settings
    }

    /// Replaces the ledger with a dump.
    pub fn restore(&self, dump: &std::path::Path) {
        let drop = "DROP SCHEMA IF EXISTS flashsale CASCADE";
        run(self
            .postgres_tool("psql")
            .args(["-qX1", "-v", "ON_ERROR_STOP=1", "-c", drop, "-f"])
            .arg(dump));
    }

    /// Where the shop sends this buyer once they have signed in.
    pub fn signed_in_page(&self, name: &str) -> String {
        format!("{}/s/{SALE}#token={}", self.edge().url, shop_token(name))
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.dir.path().join(name);
        std::fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    /// Gives its token.
    pub fn add_key(&self, name: &str, role: &str) -> String {
        text(
            &self
                .cli(&["key", "add", name, "--role", role, "--json"])
                .json()["token"],
        )
    }

    pub fn cli_on_terminal(&self, arguments: &str, typed: &str) -> Ran {
        let mut script = command("script", &self.settings);
        script
            .env("FLASHSALE_ADMIN_URL", &self.workers[0].site.url)
            .args(["-qec", &format!("{FLASHSALE} {arguments}"), "/dev/null"])
            .stdin(std::fs::File::open(self.file("typed", typed)).unwrap());
        script.output().unwrap().into()
    }

    pub fn cli(&self, arguments: &[&str]) -> Ran {
        let mut command = command(FLASHSALE, &self.settings);
        command.envs(
            self.workers
                .first()
                .map(|worker| ("FLASHSALE_ADMIN_URL", &worker.site.url)),
        );
        command.args(arguments).output().unwrap().into()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.out
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn fails_with(self, part: &str) -> Self {
        assert!(
            self.code == 1 && (self.out.contains(part) || self.err.contains(part)),
            "no {part:?} in {self:?}"
        );
        self
    }
}
