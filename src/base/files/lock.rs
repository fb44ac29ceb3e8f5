//! One writer at a time in a directory.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::identity;
use crate::base::file_error::{Action, FileError, OnPath};
use crate::base::limits::MAX_LOCK_WAIT;

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// An `flock` on the directory itself, so there is no file to leave behind and a kill releases it.
pub struct Lock(Option<File>);

impl Lock {
    /// Waits for any other holder. Where the directory cannot be opened or its file system has no
    /// locks, the work goes on without one.
    pub fn acquire(directory: &Path) -> Result<Self, FileError> {
        // Joined, so that the empty parent of a bare name is the working directory.
        let Ok(file) = File::open(directory.join(".")) else { return Ok(Self(None)) };
        let deadline = Instant::now() + MAX_LOCK_WAIT;
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            if Instant::now() > deadline {
                let reason = format!("another program has kept it locked for {MAX_LOCK_WAIT:?}");
                let error = io::Error::new(io::ErrorKind::WouldBlock, reason);
                return Err(error).on(Action::Write, directory);
            }
            sleep(POLL_INTERVAL);
        }
        Ok(Self(Some(file)))
    }

    /// Whether `directory` is gone or is another one by now, as the holder before us removed it.
    pub fn is_stale(&self, directory: &Path) -> bool {
        let Ok(present) = directory.metadata() else { return true };
        let locked = self.0.as_ref().and_then(|file| file.metadata().ok());
        locked.is_some_and(|locked| identity(&locked) != identity(&present))
    }
}
