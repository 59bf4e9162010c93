//! The flags that say where results go.

use crate::formats::Format;
use crate::scenario::{Output, Seconds};
use clap::Args;
use std::path::PathBuf;

/// The files to write.
#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// The final state; the extension picks the format
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format of --output, whatever its extension
    #[arg(long, value_name = "FORMAT", ignore_case = true, hide_possible_values = true)]
    output_format: Option<Format>,
    /// Frames at exact times; the extension picks the format
    #[arg(long, value_name = "FILE")]
    trajectory: Option<PathBuf>,
    /// The time between two frames [default: a hundredth of the run]
    #[arg(long, value_name = "T")]
    every: Option<f64>,
    /// Every collision and wall hit, in order
    #[arg(long, value_name = "FILE.csv")]
    events: Option<PathBuf>,
    /// A time series of block pressure, temperature and order
    #[arg(long, value_name = "FILE.csv")]
    log: Option<PathBuf>,
    /// Write each measurement as CSV into this folder
    #[arg(long, value_name = "DIR")]
    tables: Option<PathBuf>,
    /// A self-contained page of plots
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// A timeline of the workers, for Perfetto
    #[arg(long, value_name = "FILE.json")]
    trace: Option<PathBuf>,
    /// Allow existing outputs to be replaced
    #[arg(long)]
    force: bool,
    /// Keep a checkpoint here: on a timer, on SIGTERM, SIGINT or SIGUSR1, and at the end
    #[arg(long, value_name = "FILE", help_heading = "Checkpoints")]
    checkpoint: Option<PathBuf>,
    /// The real time between two checkpoints, such as 90s, 15m or 2h [default: 10m]
    #[arg(long, value_name = "D", help_heading = "Checkpoints")]
    checkpoint_every: Option<Seconds>,
    /// Save and stop after this much real time, with exit status 75
    #[arg(long, value_name = "D", help_heading = "Checkpoints")]
    wall_limit: Option<Seconds>,
}

/// How the result is shown.
#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Output")]
pub struct PrintFlags {
    /// Print the result as one JSON object, and nothing else, on stdout
    #[arg(long)]
    pub json: bool,
    /// Show no progress
    #[arg(long, short)]
    pub quiet: bool,
}

impl OutputFlags {
    pub fn table(self) -> Output {
        let mut output = Output {
            state: self.output,
            format: self.output_format,
            trajectory: self.trajectory,
            every: self.every,
            events: self.events,
            log: self.log,
            tables: self.tables,
            checkpoint: self.checkpoint,
            checkpoint_every: self.checkpoint_every,
            wall_limit: self.wall_limit,
            report: self.report,
            trace: self.trace,
            force: self.force,
        };
        output.dashes_to_stdout();
        output
    }
}
