//! Turns a batch system's or a user's request to stop into a flag that is read between legs.

use crate::{Error, Result};
use std::sync::{Arc, OnceLock};

/// The name of the first signal that asked for a stop.
#[derive(Clone, Default)]
pub struct Signals(Arc<OnceLock<&'static str>>);

impl Signals {
    /// From now on SIGTERM, SIGINT and SIGUSR1 do not end the process.
    pub fn catch() -> Result<Signals> {
        let signals = Signals::default();
        #[cfg(unix)]
        signals.clone().listen().map_err(|error| Error::Failed(format!("cannot listen for signals: {error}")))?;
        Ok(signals)
    }

    pub fn received(&self) -> Option<&'static str> {
        self.0.get().copied()
    }

    #[cfg(unix)]
    fn listen(self) -> std::io::Result<()> {
        use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1, SIGXFSZ};
        use signal_hook::low_level::{emulate_default_handler, signal_name};
        use std::time::{Duration, Instant};

        // Launchers deliver one request several times over. Only a Ctrl-C well after the first means "quit now".
        const ECHO: Duration = Duration::from_secs(1);
        // With SIGXFSZ caught, a limit on file size is a failed write, like a full disk.
        let mut caught = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGUSR1, SIGXFSZ])?;
        let listen = move || {
            let mut first = None;
            for signal in caught.forever().filter(|&signal| signal != SIGXFSZ) {
                self.0.get_or_init(|| signal_name(signal).unwrap_or("a signal"));
                if first.get_or_insert_with(Instant::now).elapsed() > ECHO && signal == SIGINT {
                    let _ = emulate_default_handler(SIGINT);
                }
            }
        };
        std::thread::Builder::new().name("signals".into()).spawn(listen).map(drop)
    }
}
