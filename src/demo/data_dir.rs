//! The demo's folder, and the secrets that it keeps there.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, anyhow};

use crate::secret::Secret;
use crate::servers::{create_private_dir, write_private};

pub(super) struct DataDir {
    pub path: PathBuf,
    pub secrets: Secrets,
    _lock: File,
}

pub(super) struct Secrets {
    pub redis: Secret,
    pub postgres: Secret,
    pub edge: Secret,
    pub shop: Secret,
    pub admin: Secret,
    pub orders: Secret,
}

impl DataDir {
    pub fn open(path: Option<PathBuf>) -> anyhow::Result<Self> {
        let usual = || dirs::data_local_dir().map(|folder| folder.join("flashsale-demo"));
        let path = path
            .or_else(usual)
            .context("there is no home folder; give --data-dir")?;
        let path = std::path::absolute(path)?;
        create_private_dir(&path)?;
        let lock = File::create(path.join("lock"))
            .with_context(|| format!("cannot write in {}", path.display()))?;
        lock.try_lock().map_err(|_| {
            anyhow!(
                "another demo is using {}; stop it, or give --data-dir",
                path.display()
            )
        })?;

        let root_file = path.join("root-secret");
        if !root_file.exists() {
            write_private(&root_file, Secret::random().expose())?;
        }
        let root = std::fs::read(&root_file)
            .with_context(|| format!("cannot read {}", root_file.display()))?;
        let derive =
            |name| Secret::required(name, Some(&hex::encode(blake3::derive_key(name, &root))));
        let secrets = Secrets {
            redis: derive("redis")?,
            postgres: derive("postgres")?,
            edge: derive("edge")?,
            shop: derive("shop")?,
            admin: derive("admin")?,
            orders: derive("orders")?,
        };
        Ok(Self {
            path,
            secrets,
            _lock: lock,
        })
    }

    pub fn environment_file(&self) -> PathBuf {
        self.path.join("env")
    }

    /// Gives the daemons' settings, and leaves them in a file for the user's shell.
    pub fn write_environment(
        &self,
        others: &[(&str, String)],
    ) -> anyhow::Result<Vec<(String, String)>> {
        let secrets = [
            ("SECRET", self.secrets.edge.expose()),
            ("SHOP_SECRET", self.secrets.shop.expose()),
            ("ADMIN_TOKEN", self.secrets.admin.expose()),
            ("ORDERS_TOKEN", self.secrets.orders.expose()),
        ];
        let all = others
            .iter()
            .map(|(name, value)| (*name, &**value))
            .chain(secrets);
        let settings: Vec<_> = all
            .map(|(name, value)| (format!("FLASHSALE_{name}"), value.to_owned()))
            .collect();
        let mut script: String = settings
            .iter()
            .map(|(name, value)| format!("export {name}={}\n", quote(value)))
            .collect();
        let programs = std::env::current_exe()?.with_file_name("");
        script += &format!(
            "export PATH={}:\"$PATH\"\n",
            quote(&programs.to_string_lossy())
        );
        write_private(&self.environment_file(), &script)?;
        Ok(settings)
    }
}

/// For a POSIX shell.
pub(super) fn quote(text: &str) -> String {
    let is_plain = text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"/._-:@".contains(&byte));
    if is_plain {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
