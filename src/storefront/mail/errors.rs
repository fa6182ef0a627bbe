//! Classifies SMTP errors by what they mean for the message, the recipient and the queue.

use crate::sale::to_single_line;

const MAX_DETAIL_CHARS: usize = 300;
/// In a 4xx reply, these mean that the provider limits the send rate.
const THROTTLING_KEYWORDS: [&str; 6] = ["rate", "throttl", "too many", "too fast", "limit", "slow"];
/// In a 5xx reply to RCPT, these mean that the server rejects us, whoever the recipient is.
const SENDER_KEYWORDS: [&str; 9] = [
    " 5.7.",
    " 5.1.7",
    " 5.1.8",
    "authenticat",
    "relay",
    "sender",
    "client host",
    "quota",
    "limit",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum SmtpStage {
    Connect,
    Sender,
    Recipient,
    Data,
    Message,
}

/// No detail contains an e-mail address.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SendError {
    #[error("the mail server rejected the recipient permanently")]
    RecipientRejected,
    /// Such as greylisting, or a full mailbox.
    #[error("the mail server deferred the recipient: {0}")]
    RecipientDeferred(String),
    #[error("the mail server throttles: {0}")]
    Throttled(String),
    /// The cause may be this message, or may affect all.
    #[error("the mail server refused a message: {0}")]
    MessageRefused(String),
    /// The server has the whole message, and did not reply.
    #[error("the mail server did not confirm a message: {0}")]
    OutcomeUnknown(String),
    #[error("the mail server is unavailable: {0}")]
    ServerUnavailable(String),
    /// Such as while the edge or Redis is down.
    #[error("cannot prepare mail: {0}")]
    NotPrepared(String),
    #[error("cannot render a message: {0}")]
    InvalidMessage(String),
}

impl From<anyhow::Error> for SendError {
    fn from(error: anyhow::Error) -> Self {
        Self::NotPrepared(redact_addresses(&format!("{error:#}")))
    }
}

fn redact_addresses(text: &str) -> String {
    let redact_word = |word| {
        if str::contains(word, '@') {
            "[address]"
        } else {
            word
        }
    };
    let words: Vec<_> = text.split_whitespace().map(redact_word).collect();
    to_single_line(&words.join(" "), MAX_DETAIL_CHARS)
}

impl SendError {
    /// `reply_code` is `None` for a network error or a timeout.
    pub(super) fn classify(stage: SmtpStage, reply_code: Option<u16>, text: &str) -> Self {
        let detail = redact_addresses(text);
        let lowercase = detail.to_lowercase();
        let has_keyword =
            |keywords: &[&str]| keywords.iter().any(|keyword| lowercase.contains(keyword));
        match (stage, reply_code) {
            (SmtpStage::Message, None) => Self::OutcomeUnknown(detail),
            // The enhanced status class 4.2 is about one mailbox, whatever limit the text names.
            (SmtpStage::Recipient, Some(400..=499)) if has_keyword(&[" 4.2."]) => {
                Self::RecipientDeferred(detail)
            }
            (_, Some(400..=499)) if has_keyword(&THROTTLING_KEYWORDS) => Self::Throttled(detail),
            (SmtpStage::Connect | SmtpStage::Sender, _) | (_, None | Some(421 | 530)) => {
                Self::ServerUnavailable(detail)
            }
            (SmtpStage::Recipient, Some(400..=499)) => Self::RecipientDeferred(detail),
            (SmtpStage::Recipient, Some(550..=554 | 556 | 501))
                if !has_keyword(&SENDER_KEYWORDS) =>
            {
                Self::RecipientRejected
            }
            _ => Self::MessageRefused(detail),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::SmtpStage::{Connect, Message, Recipient};
    use super::*;

    #[test]
    fn reply_is_classified_by_stage_code_and_text_without_its_addresses() {
        for (stage, code, text, expected) in [
            (
                Recipient,
                Some(452),
                "(452): 4.2.2 mailbox size limit exceeded",
                "deferred the recipient",
            ),
            (
                Recipient,
                Some(550),
                "5.1.1 <ann@example.com> unknown",
                "rejected the recipient",
            ),
            (
                Recipient,
                Some(550),
                "No such user here",
                "rejected the recipient",
            ),
            (
                Recipient,
                Some(554),
                "5.7.1 <ann@example.com>: Relay access denied",
                "refused a message",
            ),
            (
                Recipient,
                Some(530),
                "Authentication required",
                "is unavailable",
            ),
            (
                Recipient,
                Some(450),
                "4.2.0 <ann@example.com>: Greylisted",
                "deferred the recipient",
            ),
            (
                Message,
                Some(454),
                "Throttling failure: Maximum sending rate exceeded",
                "throttles",
            ),
            (
                Message,
                Some(554),
                "Email address is not verified",
                "refused a message",
            ),
            (Message, None, "connection reset", "did not confirm"),
            (
                Connect,
                Some(535),
                "Authentication failed",
                "is unavailable",
            ),
        ] {
            let message = SendError::classify(stage, code, text).to_string();
            assert!(
                message.contains(expected) && !message.contains('@'),
                "{message}"
            );
        }
    }
}
