//! The files that a run writes.

use super::values::Seconds;
use crate::formats::Format;
use crate::keys::{Heading, flag, table};
use crate::measure::Spacing;
use std::path::PathBuf;

table! {
    /// The files to write.
    pub struct Output {
        /// The final state. The extension picks the format.
        pub state: Option<PathBuf> => flag(Heading::Output, "FILE").long("output"),
        /// The format of `output.state`, whatever its extension.
        pub format: Option<Format> => flag(Heading::Output, "FORMAT").long("output-format"),
        /// Frames at exact times. The extension picks the format.
        pub trajectory: Option<PathBuf> => flag(Heading::Output, "FILE"),
        /// The time between two frames. A hundredth of the run by default.
        pub every: Option<f64> => flag(Heading::Output, "T").interval(),
        /// How frames are spread. With `log` they fall at 0, at `output.every`, and then four to each doubling of time.
        pub spacing: Option<Spacing> = Spacing::Linear => flag(Heading::Output, "HOW").long("frame-spacing").one_of(Spacing::choices),
        /// Every collision and wall hit, in order, as .csv or .parquet.
        pub events: Option<PathBuf> => flag(Heading::Output, "FILE"),
        /// A time series of block pressure, temperature and order.
        pub log: Option<PathBuf> => flag(Heading::Output, "FILE.csv"),
        /// A folder for the measurements, one CSV file each.
        pub tables: Option<PathBuf> => flag(Heading::Output, "DIR"),
        /// Where to keep a checkpoint. It is written on a timer, on SIGTERM, SIGINT or SIGUSR1, and at the end.
        pub checkpoint: Option<PathBuf> => flag(Heading::Checkpoints, "FILE"),
        /// The real time between two checkpoints, in seconds or as 90s, 15m or 2h.
        pub checkpoint_every: Option<Seconds> = Seconds(600.0) => flag(Heading::Checkpoints, "D"),
        /// The real time after which the run saves itself and stops. The command then exits with status 75.
        pub wall_limit: Option<Seconds> => flag(Heading::Checkpoints, "D"),
        /// A self-contained page of plots.
        pub report: Option<PathBuf> => flag(Heading::Output, "FILE.html"),
        /// A timeline of the workers, for Perfetto.
        pub trace: Option<PathBuf> => flag(Heading::Output, "FILE.json"),
        /// A folder for the profile of Time Warp as CSV: each sector, each worker over time, and the costliest cascades.
        pub profile: Option<PathBuf> => flag(Heading::Output, "DIR"),
        /// Finds the longest chain of events in which each needs the one before.
        pub critical_path: bool => flag(Heading::Output, ""),
        /// Projects other numbers of threads and sectors, by replays that take some seconds after the run.
        pub what_if: bool => flag(Heading::Output, ""),
        /// Allows existing outputs to be replaced.
        pub force: bool => flag(Heading::Output, ""),
    }
}

impl Output {
    pub(crate) fn checkpoint_interval(&self) -> std::time::Duration {
        std::time::Duration::from_secs_f64(self.checkpoint_every().0)
    }

    pub(crate) fn dashes_to_stdout(&mut self) {
        self.paths_mut().for_each(|path| *path = crate::files::paths::output(std::mem::take(path)));
    }

    pub(crate) fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let Output { state, trajectory, events, log, tables, checkpoint, report, trace, profile, .. } = self;
        [state, trajectory, events, log, tables, checkpoint, report, trace, profile].into_iter().flatten()
    }
}
