//! Checks servers, settings and clocks, and says what to change.

mod findings;
mod front;
mod storefront;
mod stores;

use clap::Args;

use super::daemons::{USUAL_FILES, raise_file_limit};
use super::verdict::Verdict;
use super::{admin_client, output, settings};
use crate::storefront::{StripeOptions, check_stripe_account};
use findings::Findings;

#[derive(Args)]
pub struct Options {
    /// Also check what nginx or a CDN caches, at the address that buyers use
    #[arg(long)]
    url: Option<url::Url>,
    #[command(flatten)]
    redis: settings::Redis,
    #[command(flatten)]
    postgres: settings::Postgres,
    #[command(flatten)]
    secret: settings::EdgeSecret,
    #[command(
        flatten,
        next_help_heading = "With a storefront's settings, it is checked too"
    )]
    storefront: crate::storefront::Options,
    #[command(flatten)]
    shop: settings::ShopFront,
    #[arg(long, env = "FLASHSALE_ADMIN_TOKEN", hide_env_values = true)]
    admin_token: Option<String>,
}

pub async fn run(options: Options) -> anyhow::Result<Verdict> {
    let mut findings = Findings::default();
    let is_only_about_the_front = options.url.is_some() && options.redis.redis_url.is_none();
    let is_only_about_the_storefront =
        options.storefront.is_in_use() && options.postgres.database_url.is_none();
    if !is_only_about_the_front && !is_only_about_the_storefront {
        stores::check(&options.redis, &options.postgres, &mut findings).await;
        check_file_limit(&mut findings)?;
    }
    if let Some(url) = &options.url
        && let Err(error) = front::check(url, &options.secret, &mut findings).await
    {
        findings.fail(format!("{url} cannot be checked"), format!("{error:#}"));
    }
    if options.storefront.is_in_use() {
        let admin = admin_client::Options::new(&options.storefront.admin_url, options.admin_token);
        match options.shop.storefront(&options.storefront, &options.redis) {
            Ok(storefront) => storefront::check(&storefront, admin, &mut findings).await,
            Err(error) => findings.fail("the storefront would not start", format!("{error:#}")),
        }
    }
    report(&findings)
}

pub async fn stripe(options: &StripeOptions) -> anyhow::Result<Verdict> {
    let mut findings = Findings::default();
    storefront::record_checks(check_stripe_account(options).await?, &mut findings);
    report(&findings)
}

fn report(findings: &Findings) -> anyhow::Result<Verdict> {
    output::line(findings.lines.join("\n"))?;
    Ok(Verdict::good_if(!findings.has_failure))
}

fn check_file_limit(findings: &mut Findings) -> anyhow::Result<()> {
    let files = raise_file_limit()?;
    findings.advise(
        files >= USUAL_FILES,
        format!("a process here may open {files} files"),
        format!("an edge needs {USUAL_FILES} for its default of connections; set LimitNOFILE or ulimit -n"),
    );
    Ok(())
}
