use std::net::IpAddr;
use std::sync::Arc;

use aws_lc_rs::digest;
use blst::min_sig::SecretKey;
use flashsale::http::{self, Handler};
use http_body_util::{Either, Full};
use parking_lot::Mutex;

use super::*;

const GENESIS: i64 = 1_700_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Conduct {
    Honest,
    Down,
    /// Signs another round than the one that was asked for.
    Forging,
}

/// A drand relay with a key of its own, and a round each second.
pub struct Beacon {
    pub url: String,
    pub conduct: Mutex<Conduct>,
    key: SecretKey,
}

impl Beacon {
    pub async fn start(conduct: Conduct) -> Arc<Self> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let beacon = Arc::new(Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            conduct: Mutex::new(conduct),
            key: SecretKey::key_gen(&[7; 32], &[]).unwrap(),
        });
        tokio::spawn(http::serve(
            listener,
            beacon.clone(),
            100,
            Default::default(),
        ));
        beacon
    }

    pub fn time_of(round: i64) -> Time {
        Time((GENESIS + round - 1) * 1000)
    }

    fn answer(&self, path: &str) -> Option<Value> {
        let conduct = Some(*self.conduct.lock()).filter(|conduct| *conduct != Conduct::Down)?;
        if path.ends_with("/info") {
            let public_key = hex::encode(self.key.sk_to_pk().compress());
            return Some(
                json!({"public_key": public_key, "period": 1, "genesis_time": GENESIS, "schemeID": "bls-unchained-g1-rfc9380"}),
            );
        }
        let round: i64 = path.split_once("/public/")?.1.parse().ok()?;
        let signed = round + i64::from(conduct == Conduct::Forging);
        let message = digest::digest(&digest::SHA256, &signed.to_be_bytes());
        let signature = self.key.sign(
            message.as_ref(),
            b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_",
            &[],
        );
        (Self::time_of(round) <= Time::now())
            .then(|| json!({"round": round, "signature": hex::encode(signature.compress())}))
    }
}

impl Handler for Beacon {
    async fn handle(&self, request: http::Request, _: IpAddr) -> http::Reply {
        match self.answer(request.uri().path()) {
            Some(body) => http::Reply::new(Either::Left(Full::from(body.to_string()))),
            None => http::empty(hyper::StatusCode::SERVICE_UNAVAILABLE),
        }
    }
}
