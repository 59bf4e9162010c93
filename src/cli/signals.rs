//! Turns a batch system's or a user's request to stop into a flag that is read between steps.
//!
//! A set-up has nothing to save and may not look at a flag for minutes, so a thread ends the process in its place.

use super::Status;
use super::progress::say;
use crate::scenario::Seconds;
use crate::{Error, Result};
use parking_lot::Mutex;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// A set-up may go on for this long after it is told to stop, so that a short one still leaves a checkpoint.
const GRACE: Duration = Duration::from_millis(600);
const DURING_SET_UP: &str = "note: stopped by a signal during the set-up, before any event";
const OUTLASTED: &str = "error: the set-up outlasts --wall-limit, so submitting this job again gets nowhere: raise it";

/// SIGTERM, SIGINT and SIGUSR1, and during the set-up the wall limit.
#[derive(Default)]
pub struct Signals {
    first: OnceLock<&'static str>,
    is_deferred: Mutex<bool>,
}

impl Signals {
    /// Until `defer`, a signal ends the process within a second, with the status of an early stop.
    pub fn catch() -> Result<Arc<Signals>> {
        let signals = Arc::new(Signals::default());
        signals.clone().listen().map_err(|error| Error::Failed(format!("cannot listen for signals: {error}")))?;
        Ok(signals)
    }

    /// The same for a wall limit. A job that `is_resubmitted` fails instead, or it would be submitted for ever.
    pub fn limit_set_up(self: &Arc<Signals>, limit: Option<Seconds>, is_resubmitted: bool) -> Result<()> {
        let (Some(Seconds(limit)), signals) = (limit, self.clone()) else { return Ok(()) };
        let (why, status) = match is_resubmitted {
            true => (OUTLASTED, Status::Failed),
            false => ("note: stopped by the wall limit during the set-up, before any event", Status::StoppedEarly),
        };
        let watch = move || {
            std::thread::sleep(Duration::from_secs_f64(limit));
            signals.abandon(why, status);
        };
        let thread = std::thread::Builder::new().name("wall limit".into()).spawn(watch);
        thread.map(drop).map_err(|error| Error::Failed(format!("cannot watch the wall limit: {error}")))
    }

    /// From now on there is something to save, and the caller looks at `received`.
    pub fn defer(&self) {
        *self.is_deferred.lock() = true;
    }

    /// The name of the first signal.
    pub fn received(&self) -> Option<&'static str> {
        self.first.get().copied()
    }

    fn abandon(&self, message: &str, status: Status) {
        if *self.is_deferred.lock() {
            return;
        }
        std::thread::sleep(GRACE);
        // The guard is held to the end, so that the run cannot begin meanwhile.
        let is_deferred = self.is_deferred.lock();
        if !*is_deferred {
            say(&format!("{message}\n"));
            crate::files::exit(status as i32);
        }
    }

    #[cfg(unix)]
    fn listen(self: Arc<Signals>) -> std::io::Result<()> {
        use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1, SIGXFSZ};
        use signal_hook::low_level::{emulate_default_handler, signal_name};

        // Launchers deliver one request several times over. Only a repeat well after the first means "quit now".
        const ECHO: Duration = Duration::from_secs(1);
        // With SIGXFSZ caught, a limit on file size is a failed write, like a full disk.
        let mut caught = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGUSR1, SIGXFSZ])?;
        let listen = move || {
            let mut first = None;
            for signal in caught.forever().filter(|&signal| signal != SIGXFSZ) {
                self.first.get_or_init(|| signal_name(signal).unwrap_or("a signal"));
                let (earlier, when) = *first.get_or_insert((signal, std::time::Instant::now()));
                if signal == earlier && signal != SIGUSR1 && when.elapsed() > ECHO {
                    let _ = emulate_default_handler(signal);
                }
                self.abandon(DURING_SET_UP, Status::StoppedEarly);
            }
        };
        std::thread::Builder::new().name("signals".into()).spawn(listen).map(drop)
    }

    /// Ctrl-C and Ctrl-Break. A second one ends the process at once.
    #[cfg(windows)]
    fn listen(self: Arc<Signals>) -> std::io::Result<()> {
        use signal_hook::consts::{SIGBREAK, SIGINT};
        use std::sync::atomic::{AtomicBool, Ordering};

        let is_caught = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGBREAK] {
            signal_hook::flag::register_conditional_default(signal, is_caught.clone())?;
            signal_hook::flag::register(signal, is_caught.clone())?;
        }
        let listen = move || {
            while !is_caught.load(Ordering::Relaxed) {
                std::thread::sleep(Duration::from_millis(50));
            }
            self.first.get_or_init(|| "Ctrl-C");
            self.abandon(DURING_SET_UP, Status::StoppedEarly);
        };
        std::thread::Builder::new().name("signals".into()).spawn(listen).map(drop)
    }
}
