//! Notes and progress, on stderr: a bar on a terminal, an occasional line in a batch log.

use std::io::{IsTerminal, Write, stderr};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

const BAR_CELLS: usize = 20;

static MUTED: AtomicBool = AtomicBool::new(false);

/// Of several ranks only one prints, on either stream.
pub fn mute(muted: bool) {
    MUTED.store(muted, Relaxed);
}

pub fn is_muted() -> bool {
    MUTED.load(Relaxed)
}

/// Writes to stderr. A closed stderr is no reason to lose a run.
pub fn say(text: &str) {
    if !is_muted() {
        let _ = stderr().write_all(text.as_bytes());
    }
}

pub struct Console {
    quiet: bool,
    is_terminal: bool,
    opened: Instant,
    /// Nothing is shown before this, so that a quick run is silent.
    due: Instant,
    /// The width of the bar that is on the screen.
    drawn: usize,
    stage: Option<Stage>,
}

/// A stretch of work, and where it stood when first seen: a resumed run does not begin at 0.
struct Stage {
    name: String,
    began: Instant,
    share: f64,
}

impl Console {
    pub fn new(quiet: bool) -> Console {
        let (is_terminal, opened) = (stderr().is_terminal(), Instant::now());
        let due = opened + Duration::from_millis(if is_terminal { 300 } else { 5000 });
        Console { quiet, is_terminal, opened, due, drawn: 0, stage: None }
    }

    pub fn notes(&mut self, notes: impl IntoIterator<Item = String>) {
        for note in notes {
            self.clear();
            say(&format!("note: {note}\n"));
        }
    }

    /// Shows that `share` of `stage` is done, if it is time to.
    pub fn progress(&mut self, stage: &str, share: f64, detail: impl FnOnce() -> String) {
        let (now, share) = (Instant::now(), if share.is_nan() { 1.0 } else { share.clamp(0.0, 1.0) });
        self.stage.take_if(|current| current.name != stage);
        let current = self.stage.get_or_insert_with(|| Stage { name: stage.to_owned(), began: now, share });
        if self.quiet || now < self.due {
            return;
        }
        let left = (now - current.began).as_secs_f64() * (1.0 - share) / (share - current.share);
        let left = if left.is_finite() && left >= 0.0 { format!(", {} left", span(left)) } else { String::new() };
        let line = format!("{:3.0}% {}{left}", (100.0 * share).floor(), detail());
        if self.is_terminal {
            let bar = format!("[{:<BAR_CELLS$}] {line}", "#".repeat((share * BAR_CELLS as f64) as usize));
            let bar: String = bar.chars().take(79).collect();
            say(&format!("\r{bar:<0$}", self.drawn));
            (self.drawn, self.due) = (bar.len(), now + Duration::from_millis(90));
        } else {
            say(&format!("progress: {}\n", line.trim_start()));
            // A day's log has about 150 lines.
            self.due = now + ((now - self.opened) / 2).clamp(Duration::from_secs(10), Duration::from_secs(600));
        }
    }

    /// Takes the bar off the screen.
    pub fn clear(&mut self) {
        if self.drawn > 0 {
            say(&format!("\r{}\r", " ".repeat(std::mem::take(&mut self.drawn))));
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.clear();
    }
}

fn span(seconds: f64) -> String {
    match seconds.ceil() as u64 {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds @ ..172_800 => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
        _ => format!("{} days", crate::digits::figure((seconds / 86400.0).round())),
    }
}
