//! The command line: one file a command, each of which parses, calls the library and prints.

mod compare;
mod contacts;
mod convert;
pub mod embed;
mod flags;
mod launcher;
mod manual;
mod phold;
mod print;
mod progress;
mod run;
mod scale;
mod signals;
mod sweep;
mod verify;
#[cfg(feature = "viewer")]
mod view;
#[cfg_attr(not(feature = "viewer"), path = "unwatched.rs")]
mod watch;

use crate::ranks::World;
use crate::{Error, Result};
use clap::{Parser, Subcommand};
use launcher::Launch;
use std::ffi::OsString;

const EXAMPLES: &str = "\
Examples:
  warpball run --balls 100000 --density 0.3 --time 10
  warpball run start.gsd --time 50 --output end.gsd --json
  warpball run scenario.toml --checkpoint run.ckpt --wall-limit 2h --continue
  warpball view --balls 2000 --density 0.2
  warpball verify --balls 2000 --threads 4";

const STATUSES: &str = "\
Exit status: 0 done, 1 failed or `verify` differs, 2 bad usage or input,
75 stopped early by a signal or the wall limit.";

/// Exact, event-driven hard spheres and disks, in parallel by Time Warp
#[derive(Parser)]
#[command(name = "warpball", version, before_help = EXAMPLES, after_help = STATUSES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Simulate, from options, a scenario or a state file
    Run(Box<run::RunArgs>),
    /// Go on from a checkpoint, with any engine or thread count
    Resume(Box<run::ResumeArgs>),
    /// Run serial and parallel, and name the first event that differs
    Verify(Box<verify::Args>),
    /// Watch a run, or replay a trajectory, in a browser
    #[cfg(feature = "viewer")]
    View(Box<view::Args>),
    /// Run a grid of scenarios, one CSV row each, with regressions and plots
    Sweep(sweep::Args),
    /// Measure strong and weak scaling on this machine, and name the best number of threads
    Scale(Box<scale::Args>),
    /// Run PHOLD, the standard Time Warp benchmark, on the bare kernel
    Phold(Box<phold::Args>),
    /// Show two runs' summaries side by side, and what changed
    Compare(compare::Args),
    /// Convert a state file or a trajectory to another format
    Convert(convert::Args),
    /// Find the intersecting triangles of two meshes
    Contacts(contacts::Args),
    /// Print a shell's completion script
    Completions(manual::CompletionArgs),
    /// Print the manual page, or write one for each command
    Man(manual::ManArgs),
}

/// How a command ends. The numbers are promises to scripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
enum Status {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    /// `EX_TEMPFAIL`: try again, and the run goes on.
    StoppedEarly = 75,
}

impl Command {
    /// Whether --mpi was given, if the command has it.
    fn mpi(&self) -> Option<bool> {
        match self {
            Command::Run(args) => Some(args.ranks.mpi),
            Command::Resume(args) => Some(args.ranks.mpi),
            Command::Phold(args) => Some(args.ranks.mpi),
            _ => None,
        }
    }

    fn execute(self, world: World) -> Result<Status> {
        match self {
            Command::Run(args) => run::run(*args, world),
            Command::Resume(args) => run::resume(*args, world),
            Command::Verify(args) => verify::verify(*args),
            #[cfg(feature = "viewer")]
            Command::View(args) => view::view(*args),
            Command::Sweep(args) => sweep::sweep(args),
            Command::Scale(args) => scale::scale(*args),
            Command::Phold(args) => phold::phold(*args, world),
            Command::Compare(args) => compare::compare(&args).map(|()| Status::Done),
            Command::Convert(args) => convert::convert(args).map(|()| Status::Done),
            Command::Contacts(args) => contacts::contacts(&args).map(|()| Status::Done),
            Command::Completions(args) => manual::completions(args).map(|()| Status::Done),
            Command::Man(args) => manual::man(args).map(|()| Status::Done),
        }
    }
}

/// All that the `warpball` binary does. Returns its exit status.
pub fn main(words: Vec<OsString>) -> u8 {
    return_large_blocks();
    let typed =
        words.iter().skip(1).fold("warpball".to_owned(), |line, word| line + " " + &print::shell_word(word.as_ref()));
    crate::report::COMMAND.get_or_init(|| typed);
    let launch = Launch::detect();
    let Cli { command } = Cli::try_parse_from(words).unwrap_or_else(|usage| {
        launch.linger();
        if launch.is_first { usage.exit() } else { std::process::exit(usage.exit_code()) }
    });
    let status = match launch.world(command.mpi()) {
        Ok(world) => {
            let status = world.run(|| command.execute(world)).unwrap_or_else(report);
            world.leave();
            status
        }
        Err(error) => {
            launch.linger();
            report(error)
        }
    };
    status as u8
}

/// An error's message, with flags for the keys that have them.
fn worded(error: &Error) -> String {
    if let Error::Input(input) = error { input.worded(flags::as_flag) } else { error.to_string() }
}

fn report(error: Error) -> Status {
    // A reader that has seen enough, as `head` has, needs no telling.
    if !print::is_closed_stdout(&error) {
        progress::say(&format!("error: {}\n", worded(&error)));
    }
    if let Error::Input(_) = error { Status::BadInput } else { Status::Failed }
}

/// Left alone, glibc learns to keep freed blocks of up to 32 MB. With a million balls, the copies made for frames then
/// add 80 bytes a ball to the peak.
fn return_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set thresholds, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_two_flags_clash() {
        super::Cli::command().debug_assert();
    }
}
