//! Advisory locks, so that a job submitted twice does not write one file from two processes.

use std::fs::{File, TryLockError};
use std::path::Path;

/// Held until it is dropped or the process ends, however that happens.
pub struct Lock(File);

/// Another run holds the lock.
pub struct Busy;

impl Lock {
    /// Gives no lock on a file that is not there, on a stream, or on a file system that has no locks.
    pub fn take(path: &Path) -> Result<Option<Lock>, Busy> {
        // Elsewhere a lock keeps out every reader and writer, this process included.
        let lockable = cfg!(unix) && !crate::formats::is_stream(path);
        let Some(file) = lockable.then(|| File::options().append(true).open(path).ok()).flatten() else {
            return Ok(None);
        };
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Err(Busy),
            Err(TryLockError::Error(_)) => Ok(None),
        }
    }

    /// Locks a file that this run has just written.
    pub fn hold(path: &Path) -> Option<Lock> {
        Lock::take(path).ok().flatten()
    }
}

/// Closing alone would leave the lock with any child process that is being started.
impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
