//! Takes mail over SMTP, delivers none, and keeps the latest for a page to show.

use std::collections::VecDeque;
use std::sync::Arc;

use mail_parser::MessageParser;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

const MOST_KEPT: usize = 50;
/// The storefront then connects again.
const MAX_BYTES_PER_CONNECTION: u64 = 16 << 20;

#[derive(Clone, Serialize)]
pub struct Mail {
    pub id: u32,
    to: String,
    subject: String,
    text: String,
    #[serde(skip)]
    pub html: String,
}

#[derive(Default)]
pub struct Mailbox(Mutex<VecDeque<Mail>>);

fn parse(source: &str) -> Option<Mail> {
    let message = MessageParser::default().parse(source)?;
    Some(Mail {
        id: rand::random(),
        to: message.to()?.first()?.address()?.into(),
        subject: message.subject()?.into(),
        text: message.body_text(0)?.into(),
        html: message.body_html(0)?.into(),
    })
}

impl Mailbox {
    /// The newest first.
    pub fn mails(&self) -> Vec<Mail> {
        self.0.lock().iter().cloned().collect()
    }

    pub async fn serve(self: Arc<Self>, listener: TcpListener) {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(self.clone().converse(stream));
        }
    }

    fn keep(&self, source: &str) {
        let mut mails = self.0.lock();
        if let Some(mail) = parse(source) {
            mails.push_front(mail);
        }
        mails.truncate(MOST_KEPT);
    }

    async fn converse(self: Arc<Self>, mut stream: TcpStream) -> std::io::Result<()> {
        let (reader, mut writer) = stream.split();
        let mut lines = BufReader::new(reader.take(MAX_BYTES_PER_CONNECTION)).lines();
        writer.write_all(b"220 demo\r\n").await?;
        while let Some(command) = lines.next_line().await? {
            if command == "DATA" {
                writer.write_all(b"354 go on\r\n").await?;
                let mut source = String::new();
                while let Some(line) = lines.next_line().await?.filter(|line| line != ".") {
                    source.extend([line.strip_prefix('.').unwrap_or(&line), "\r\n"]);
                }
                self.keep(&source);
            }
            writer
                .write_all(if command == "QUIT" {
                    b"221 ok\r\n"
                } else {
                    b"250 ok\r\n"
                })
                .await?;
        }
        Ok(())
    }
}
