//! Turns a batch system's or a user's request to stop into a flag that is read between legs.

use crate::{Error, Result};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

pub const ABANDONED: &str = "stopped by a signal during the set-up, before the first event";

/// SIGTERM, SIGINT and SIGUSR1.
#[derive(Default)]
pub struct Signals {
    first: OnceLock<&'static str>,
    deferred: AtomicBool,
}

impl Signals {
    /// Until `defer`, a signal ends the process at once, with the status of an early stop.
    pub fn catch() -> Result<Arc<Signals>> {
        let signals = Arc::new(Signals::default());
        #[cfg(unix)]
        signals.clone().listen().map_err(|error| Error::Failed(format!("cannot listen for signals: {error}")))?;
        Ok(signals)
    }

    /// From now on there is something to save, and the caller looks at `received`.
    pub fn defer(&self) {
        self.deferred.store(true, Relaxed);
    }

    /// The name of the first signal.
    pub fn received(&self) -> Option<&'static str> {
        self.first.get().copied()
    }

    #[cfg(unix)]
    fn listen(self: Arc<Signals>) -> std::io::Result<()> {
        use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1, SIGXFSZ};
        use signal_hook::low_level::{emulate_default_handler, signal_name};
        use std::time::{Duration, Instant};

        // Launchers deliver one request several times over. Only a repeat well after the first means "quit now".
        const ECHO: Duration = Duration::from_secs(1);
        // With SIGXFSZ caught, a limit on file size is a failed write, like a full disk.
        let mut caught = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGUSR1, SIGXFSZ])?;
        let listen = move || {
            let mut first = None;
            for signal in caught.forever().filter(|&signal| signal != SIGXFSZ) {
                if !self.deferred.load(Relaxed) {
                    super::progress::say(&format!("note: {ABANDONED}\n"));
                    std::process::exit(super::Status::StoppedEarly as i32);
                }
                self.first.get_or_init(|| signal_name(signal).unwrap_or("a signal"));
                let (earlier, when) = *first.get_or_insert((signal, Instant::now()));
                if signal == earlier && signal != SIGUSR1 && when.elapsed() > ECHO {
                    let _ = emulate_default_handler(signal);
                }
            }
        };
        std::thread::Builder::new().name("signals".into()).spawn(listen).map(drop)
    }
}
