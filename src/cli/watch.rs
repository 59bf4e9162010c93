//! A command's observers, if it has any: it tells the user where they connect, and starts a browser.

use super::flags::WatchFlags;
use super::progress::{Console, say};
use crate::Result;
use crate::error::refuse;
use crate::live::{Options, Session, Source};
use crate::ranks::World;
use std::process::{Command, Stdio};

/// Those of `run` and `resume`.
#[derive(clap::Args)]
pub struct ServeFlags {
    /// Let a browser watch, at the address that is printed. It cannot pause or change the run
    #[arg(long, help_heading = "Watching")]
    pub serve: bool,
    #[command(flatten)]
    pub watch: WatchFlags,
}

#[derive(Default)]
pub struct Watch {
    session: Option<Session>,
    opens_browser: bool,
    is_recorded: bool,
    has_begun: bool,
    has_failed: bool,
}

impl Watch {
    pub fn new(options: Option<Options>, opens_browser: bool) -> Result<Watch> {
        let is_recorded = options.as_ref().is_some_and(|options| options.record.is_some());
        Ok(Watch { session: options.map(Session::open).transpose()?, opens_browser, is_recorded, ..Watch::default() })
    }

    pub fn of(ServeFlags { serve, watch }: ServeFlags, world: World) -> Result<Watch> {
        let opens_browser = !watch.no_open;
        let options = watch.options(serve)?;
        if let Some(options) = options.as_ref().filter(|_| !world.is_alone()) {
            let given = [("--serve", serve), ("--dis", options.dis.is_some()), ("--hla", options.hla.is_some())];
            let flag = given.into_iter().find(|&(_, is_given)| is_given).map_or("--pace", |(flag, _)| flag);
            refuse!("{flag} runs in one process, and --mpi spreads a run over several: leave one of them out");
        }
        Watch::new(options, opens_browser)
    }

    /// Runs for a fraction of a second. Returns false once there is nothing more to do.
    pub fn step(&mut self, source: &mut dyn Source, console: &mut Console) -> Result<bool> {
        let Some(session) = &mut self.session else { return source.advance(f64::INFINITY, None) };
        if !std::mem::replace(&mut self.has_begun, true) {
            session.check(source).inspect_err(|_| self.has_failed = true)?;
        }
        console.notes(session.notes.drain(..));
        if let Some(url) = session.url.take() {
            console.clear();
            say(&format!("viewer: {url}\n"));
            if self.opens_browser {
                open_browser(&url);
            }
        }
        session.step(source).inspect_err(|_| self.has_failed = true)
    }

    pub fn close(&mut self, source: &dyn Source, console: &mut Console) -> Result<()> {
        let Some(session) = &mut self.session else { return Ok(()) };
        let closed = session.close(source, self.has_failed);
        console.notes(session.notes.drain(..));
        if let Some(script) = source.script().ok().filter(|_| session.steered && !(self.is_recorded && closed.is_ok()))
        {
            console.notes([format!(
                "this scenario repeats the run; `view --record FILE.toml` keeps it, and so does --json:\n{script}"
            )]);
        }
        closed
    }

    /// Waits for the observers to hear of the end.
    pub fn leave(self, console: &mut Console) {
        console.notes(self.session.into_iter().flat_map(Session::leave));
    }
}

/// Where there is no screen, as on a cluster, nothing is started. The address has been printed in any case.
fn open_browser(url: &str) {
    let has_screen = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some());
    let program = match std::env::consts::OS {
        "macos" => "open",
        "windows" => "explorer",
        _ if has_screen => "xdg-open",
        _ => return,
    };
    let mut command = Command::new(program);
    // Ctrl-C ends the run, and must not end the browser with it.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let _ = command.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
}
