use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Open,
    /// Connections are closed, and so are new ones.
    Cut,
    /// Nothing moves until the link opens again.
    Stalled,
    /// Requests arrive; the connection is closed in place of the reply.
    DropsReplies,
}

/// A TCP proxy on loopback that breaks real connections.
pub struct Proxy {
    pub port: u16,
    link: watch::Sender<Link>,
}

impl Proxy {
    pub async fn to(upstream: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (port, (link, watcher)) = (
            listener.local_addr().unwrap().port(),
            watch::channel(Link::Open),
        );
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, upstream, watcher.clone()));
            }
        });
        Self { port, link }
    }

    pub fn set(&self, link: Link) {
        self.link.send_replace(link);
    }

    /// `url`, pointed at this proxy instead of `port`.
    pub fn in_place_of(&self, port: u16, url: &str) -> String {
        url.replace(&format!(":{port}"), &format!(":{}", self.port))
    }
}

async fn relay(
    client: TcpStream,
    upstream: u16,
    mut link: watch::Receiver<Link>,
) -> std::io::Result<()> {
    let server = TcpStream::connect(("127.0.0.1", upstream)).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((from_client, to_client), (from_server, to_server)) =
        (client.into_split(), server.into_split());
    let (requests, replies) = (
        pump(from_client, to_server, link.clone(), false),
        pump(from_server, to_client, link.clone(), true),
    );
    tokio::select! {
        biased;
        _ = link.wait_for(|link| *link == Link::Cut) => Ok(()),
        outcome = requests => outcome,
        outcome = replies => outcome,
    }
}

async fn pump(
    mut from: OwnedReadHalf,
    mut to: OwnedWriteHalf,
    mut link: watch::Receiver<Link>,
    is_reply: bool,
) -> std::io::Result<()> {
    let mut buffer = vec![0; 16384];
    loop {
        let length = from.read(&mut buffer).await?;
        let state = link
            .wait_for(|link| *link != Link::Stalled)
            .await
            .map_or(Link::Cut, |link| *link);
        if length == 0 || (is_reply && state == Link::DropsReplies) {
            return Ok(());
        }
        to.write_all(&buffer[..length]).await?;
    }
}
