//! One SMTP connection. It runs each command by itself, because what an error means depends on its stage.

use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use lettre::Address;
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{AsyncSmtpConnection, Certificate, TlsParameters};
use lettre::transport::smtp::commands::{Data, Mail, Rcpt, Rset};
use lettre::transport::smtp::extension::ClientId;
use percent_encoding::percent_decode_str;
use url::Url;

use super::errors::{SendError, SmtpStage};

const COMMAND_TIMEOUT: Duration = Duration::from_secs(10);
/// Servers scan a message before they accept it.
const MESSAGE_TIMEOUT: Duration = Duration::from_secs(60);
const URL_SYNTAX: &str = "FLASHSALE_SMTP_URL must be like smtp://USER:PASSWORD@host:587 or smtps://…, \
    with any / ? # in the password percent-encoded";

#[derive(Clone, Copy, Debug, PartialEq)]
enum TlsMode {
    None,
    OpportunisticStartTls,
    RequiredStartTls,
    Implicit,
}

pub struct SmtpConnector {
    host: String,
    port: u16,
    tls_mode: TlsMode,
    tls_parameters: TlsParameters,
    credentials: Option<Credentials>,
    client_id: ClientId,
}

pub(super) struct SmtpConnection(AsyncSmtpConnection);

async fn run_stage<T>(
    stage: SmtpStage,
    future: impl Future<Output = Result<T, lettre::transport::smtp::Error>>,
) -> Result<T, SendError> {
    let timeout = if stage == SmtpStage::Message {
        MESSAGE_TIMEOUT
    } else {
        COMMAND_TIMEOUT
    };
    match tokio::time::timeout(timeout, future).await {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => Err(SendError::classify(
            stage,
            error.status().map(u16::from),
            &error.to_string(),
        )),
        Err(_) => Err(SendError::classify(
            stage,
            None,
            &format!("no reply within {timeout:?}"),
        )),
    }
}

impl SmtpConnector {
    pub fn new(url: &str, ca_file: Option<&Path>) -> Result<Self> {
        let url = Url::parse(url).ok().context(URL_SYNTAX)?;
        let host = url.host_str().context(URL_SYNTAX)?.trim_matches(['[', ']']);
        let is_loopback =
            host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        let tls_option = url.query_pairs().find(|(name, _)| name == "tls");
        // Mail goes unencrypted only to this machine, whatever the URL asks for.
        let (tls_mode, default_port) =
            match (url.scheme(), tls_option.as_ref().map(|(_, value)| &**value)) {
                ("smtps", _) => (TlsMode::Implicit, 465),
                ("smtp", Some("required")) => (TlsMode::RequiredStartTls, 587),
                ("smtp", _) if !is_loopback => (TlsMode::RequiredStartTls, 587),
                ("smtp", None) if ca_file.is_some() => (TlsMode::RequiredStartTls, 25),
                ("smtp", Some("opportunistic")) => (TlsMode::OpportunisticStartTls, 587),
                ("smtp", None) => (TlsMode::None, 25),
                _ => bail!(URL_SYNTAX),
            };
        let mut tls_builder = TlsParameters::builder(host.into());
        if let Some(path) = ca_file {
            let pem = std::fs::read(path).context("FLASHSALE_SMTP_CA_FILE cannot be read")?;
            let certificate =
                Certificate::from_pem(&pem).context("FLASHSALE_SMTP_CA_FILE is not PEM")?;
            tls_builder = tls_builder.add_root_certificate(certificate);
        }
        let decode_text = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        Ok(Self {
            host: host.into(),
            port: url.port().unwrap_or(default_port),
            tls_mode,
            tls_parameters: tls_builder
                .build()
                .context("cannot set up TLS for FLASHSALE_SMTP_URL")?,
            credentials: url.password().map(|password| {
                Credentials::new(decode_text(url.username()), decode_text(password))
            }),
            client_id: match url.path().trim_matches('/') {
                "" => ClientId::default(),
                name => ClientId::Domain(name.into()),
            },
        })
    }

    pub(super) async fn open_connection(&self) -> Result<SmtpConnection, SendError> {
        let connect = async {
            let implicit_tls =
                (self.tls_mode == TlsMode::Implicit).then(|| self.tls_parameters.clone());
            let server = (self.host.as_str(), self.port);
            let mut connection = AsyncSmtpConnection::connect_tokio1(
                server,
                None,
                &self.client_id,
                implicit_tls,
                None,
            )
            .await?;
            let is_offered =
                self.tls_mode == TlsMode::OpportunisticStartTls && connection.can_starttls();
            if is_offered || self.tls_mode == TlsMode::RequiredStartTls {
                connection
                    .starttls(self.tls_parameters.clone(), &self.client_id)
                    .await?;
            }
            if let Some(credentials) = &self.credentials {
                connection.auth(DEFAULT_MECHANISMS, credentials).await?;
            }
            Ok(SmtpConnection(connection))
        };
        run_stage(SmtpStage::Connect, Box::pin(connect)).await
    }
}

impl SmtpConnection {
    pub async fn start_transaction(&mut self, sender: &Address) -> Result<(), SendError> {
        let command = Mail::new(Some(sender.clone()), Vec::new());
        run_stage(SmtpStage::Sender, self.0.command(command))
            .await
            .map(drop)
    }

    /// `message` must be 7-bit.
    pub async fn finish_transaction(
        &mut self,
        recipient: &Address,
        message: &[u8],
    ) -> Result<(), SendError> {
        run_stage(
            SmtpStage::Recipient,
            self.0.command(Rcpt::new(recipient.clone(), Vec::new())),
        )
        .await?;
        run_stage(SmtpStage::Data, self.0.command(Data)).await?;
        run_stage(SmtpStage::Message, self.0.message(message))
            .await
            .map(drop)
    }

    pub async fn reset_transaction(&mut self) -> Result<(), SendError> {
        run_stage(SmtpStage::Sender, self.0.command(Rset))
            .await
            .map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_gets_mail_without_tls() {
        for (url, expected) in [
            ("smtp://mail.example:25", TlsMode::RequiredStartTls),
            (
                "smtp://10.0.0.5?tls=opportunistic",
                TlsMode::RequiredStartTls,
            ),
            ("smtps://mail.example", TlsMode::Implicit),
            ("smtp://127.0.0.1:25", TlsMode::None),
            ("smtp://localhost", TlsMode::None),
        ] {
            assert_eq!(
                SmtpConnector::new(url, None).unwrap().tls_mode,
                expected,
                "{url}"
            );
        }
    }
}
