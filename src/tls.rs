//! Which certificates the connections to Redis and Postgres trust, and which they present.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};

/// PEM files.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TlsFiles {
    /// Without it, the system's authorities are trusted.
    pub authorities: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

impl TlsFiles {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Always verifies the server's chain and host name.
    pub(crate) fn client_config(&self) -> anyhow::Result<ClientConfig> {
        let provider = rustls::crypto::aws_lc_rs::default_provider();
        let builder = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(self.roots()?);
        match (&self.certificate, &self.key) {
            (None, None) => Ok(builder.with_no_client_auth()),
            (Some(certificate), Some(key)) => {
                let key = PrivateKeyDer::from_pem_file(key).with_context(|| {
                    format!(
                        "cannot read an unencrypted private key from {}",
                        key.display()
                    )
                })?;
                builder
                    .with_client_auth_cert(read_certificates(certificate)?, key)
                    .context("the client certificate does not fit its key")
            }
            _ => bail!("a client certificate needs both its own file and its key's"),
        }
    }

    fn roots(&self) -> anyhow::Result<RootCertStore> {
        let certificates = match &self.authorities {
            Some(path) => read_certificates(path)?,
            None => rustls_native_certs::load_native_certs().certs,
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates);
        Ok(roots)
    }
}

fn read_certificates(path: &Path) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let certificates: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read certificates from {}", path.display()))?;
    ensure!(
        !certificates.is_empty(),
        "{} holds no PEM certificate",
        path.display()
    );
    Ok(certificates)
}

/// The names under which a store's [`TlsFiles`] are set.
pub(crate) struct TlsSettingNames {
    pub authorities: &'static str,
    pub certificate_and_key: &'static str,
}

impl TlsSettingNames {
    /// The cause and cure of a failed handshake. Both drivers hand rustls's errors on as text.
    pub fn explain(&self, error: &str) -> Option<String> {
        let says = |parts: &[&str]| parts.iter().any(|part| error.contains(part));
        let alerts_about_ours = [
            "CertificateRequired",
            "UnknownCA",
            "BadCertificate",
            "CertificateExpired",
        ];
        let cause = if says(&alerts_about_ours) || says(&["valid client certificate"]) {
            format!(
                "the server wants a client certificate that it trusts; set {}",
                self.certificate_and_key
            )
        } else if says(&["UnknownIssuer", "BadSignature"]) {
            format!(
                "the server's certificate is from an unknown authority; set {} to that authority's PEM file",
                self.authorities
            )
        } else if says(&["InvalidCertificate", "invalid peer certificate"]) {
            "the server's certificate is not valid".to_owned()
        } else {
            return None;
        };
        Some(format!("{cause} ({error})"))
    }
}
