//! Builds MIME messages, and sends them over a pool of SMTP connections.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use lettre::message::header::{HeaderName, HeaderValue};
use lettre::message::{Mailbox, MultiPart};
use lettre::{Address, Message};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::connection::{SmtpConnection, SmtpConnector};
use super::errors::SendError;
use super::templates::RenderedEmail;

/// Less than servers wait before they close an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Priority {
    SignInCode,
    Notification,
}

pub struct SmtpPool {
    connector: SmtpConnector,
    sender: Mailbox,
    /// With the time of their last use, oldest first.
    idle_connections: Mutex<Vec<(SmtpConnection, Instant)>>,
    /// A third of the connections is reserved for codes.
    code_permits: Semaphore,
    notification_permits: Semaphore,
    pub(super) notification_connection_count: usize,
}

impl SmtpPool {
    pub fn new(connector: SmtpConnector, sender: &str, connection_count: usize) -> Result<Self> {
        let code_connection_count = connection_count / 3;
        let notification_connection_count = connection_count - code_connection_count;
        Ok(Self {
            connector,
            sender: sender
                .trim()
                .parse()
                .ok()
                .context("FLASHSALE_MAIL_FROM must be like: Ridgeline <drop@shop.example>")?,
            idle_connections: Mutex::default(),
            code_permits: Semaphore::new(code_connection_count),
            notification_permits: Semaphore::new(notification_connection_count),
            notification_connection_count,
        })
    }

    /// Messages with the same `identity` have the same Message-ID, by which mail programs drop a repeat.
    pub(super) fn build_message(
        &self,
        recipient: &Address,
        identity: &str,
        email: RenderedEmail,
    ) -> Result<Vec<u8>> {
        let digest = blake3::hash(identity.as_bytes()).to_hex();
        let message_id = format!("<{}@{}>", &digest[..32], self.sender.email.domain());
        let auto_submitted = HeaderName::new_from_ascii_str("Auto-Submitted");
        let sender_name = self.sender.name.clone().unwrap_or(email.sender_name);
        let message = Message::builder()
            .from(Mailbox::new(Some(sender_name), self.sender.email.clone()))
            .to(recipient.clone().into())
            .subject(email.subject)
            .message_id(Some(message_id))
            .raw_header(HeaderValue::new(auto_submitted, "auto-generated".into()))
            .multipart(MultiPart::alternative_plain_html(email.text, email.html))?;
        Ok(message.formatted())
    }

    pub(super) async fn acquire_permit(&self, priority: Priority) -> SemaphorePermit<'_> {
        let permits = match priority {
            Priority::SignInCode => &self.code_permits,
            Priority::Notification => &self.notification_permits,
        };
        permits
            .acquire()
            .await
            .expect("the semaphore is never closed")
    }

    fn pop_idle_connection(&self) -> Option<SmtpConnection> {
        let mut connections = self.idle_connections.lock();
        connections.retain(|(_, used_at)| used_at.elapsed() < IDLE_TIMEOUT);
        connections.pop().map(|(connection, _)| connection)
    }

    fn push_idle_connection(&self, connection: SmtpConnection) {
        self.idle_connections
            .lock()
            .push((connection, Instant::now()));
    }

    async fn start_transaction(&self) -> Result<SmtpConnection, SendError> {
        // The server may have closed an idle connection, so its failure is retried on a new one.
        if let Some(mut connection) = self.pop_idle_connection() {
            match connection.start_transaction(&self.sender.email).await {
                Err(SendError::ServerUnavailable(_)) => self.idle_connections.lock().clear(),
                result => return result.map(|()| connection),
            }
        }
        let mut connection = self.connector.open_connection().await?;
        connection.start_transaction(&self.sender.email).await?;
        Ok(connection)
    }

    /// The caller holds a permit.
    pub(super) async fn send_message(
        &self,
        recipient: &Address,
        message: &[u8],
    ) -> Result<(), SendError> {
        let mut connection = self.start_transaction().await?;
        let result = connection.finish_transaction(recipient, message).await;
        let is_reusable = match &result {
            Ok(()) => true,
            Err(SendError::OutcomeUnknown(_) | SendError::ServerUnavailable(_)) => false,
            Err(_) => connection.reset_transaction().await.is_ok(),
        };
        if is_reusable {
            self.push_idle_connection(connection);
        }
        result
    }

    /// Checks that the server accepts the credentials and the sender. Sends nothing.
    pub async fn probe_server(&self) -> Result<(), SendError> {
        let mut connection = self.start_transaction().await?;
        connection.reset_transaction().await?;
        self.push_idle_connection(connection);
        Ok(())
    }
}
