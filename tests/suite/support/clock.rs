use std::path::PathBuf;
use std::process::Command;

use super::*;

/// Sets the clock of a stack's Redis.
pub struct RedisClock(PathBuf);

impl RedisClock {
    /// Restarts Redis.
    pub fn install(stack: &mut Stack) -> Self {
        let source = stack.file("clock.c", include_str!("clock.c"));
        let library = stack.dir.path().join("clock.so");
        run(Command::new("cc")
            .args(["-shared", "-fPIC", &source, "-o"])
            .arg(&library));
        let file = stack.dir.path().join("clock");
        stack.redis.environment = vec![("LD_PRELOAD", library), ("CLOCK_FILE", file.clone())];
        stack.redis.restart().unwrap();
        Self(file)
    }

    pub fn set_ahead(&self, seconds: u64) {
        std::fs::write(&self.0, vec![0; seconds as usize]).unwrap();
    }
}
