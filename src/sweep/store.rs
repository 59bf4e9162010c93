//! The folder of a sweep. Each run's result is a file of its own, written whole, so that a kill loses only the runs in
//! progress and the tasks of a job array share nothing. The table and the page are made from those files.

use super::{Case, Study, Table, fit, page};
use crate::error::refuse;
use crate::files::{Lock, replace};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};

const RUNS: &str = "runs";
const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Pending,
    Done,
    Failed,
}

/// What became of a run.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    version: u32,
    pub status: Status,
    /// By the names of their columns.
    pub values: serde_json::Map<String, serde_json::Value>,
    pub error: Option<String>,
}

impl Outcome {
    pub(super) fn of(result: Result<serde_json::Map<String, serde_json::Value>>) -> Outcome {
        let failed = Outcome { version: VERSION, status: Status::Failed, ..Outcome::default() };
        match result {
            Ok(values) => Outcome { status: Status::Done, values, ..failed },
            Err(error) => Outcome { error: Some(error.to_string()), ..failed },
        }
    }
}

pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// Makes the folder if need be. One that holds anything but a sweep is left alone.
    pub fn open(folder: &Path) -> Result<Store> {
        let runs = folder.join(RUNS);
        let is_used = folder.is_file() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        let is_ours = |entry: fs::DirEntry| {
            let name = entry.file_name();
            name.to_string_lossy()
                .trim_start_matches('.')
                .split_once('.')
                .is_some_and(|(stem, _)| stem.len() == 16 || stem == "sweep")
        };
        if is_used
            && !runs.read_dir().is_ok_and(|mut entries| entries.next().is_none_or(|first| first.is_ok_and(is_ours)))
        {
            let why = "it exists, and is not the folder of a sweep. Name a new folder";
            refuse!("--output {}: {why}", folder.display());
        }
        fs::create_dir_all(&runs).map_err(|error| Error::write(folder, error))?;
        Ok(Store { folder: folder.to_owned() })
    }

    /// Keeps a second sweep from repeating this one's runs, or the one run of a job array's task, while it is held.
    pub fn lock(&self, only: Option<&Case>) -> Result<Lock> {
        let path = &only.map_or_else(|| self.folder.join(RUNS).join("sweep"), |case| self.path(case));
        let busy = format!("another sweep is writing {}: wait for it, or give another --output", self.folder.display());
        Lock::take(path).map_err(|error| Error::write(path, error))?.ok_or(Error::setting(busy))
    }

    fn path(&self, case: &Case) -> PathBuf {
        self.folder.join(RUNS).join(format!("{:016x}.json", case.fingerprint))
    }

    /// A result that cannot be read is one still to be got.
    pub fn load(&self, case: &Case) -> Outcome {
        let stored = fs::read(self.path(case)).ok().and_then(|bytes| serde_json::from_slice::<Outcome>(&bytes).ok());
        stored.filter(|outcome| outcome.version == VERSION).unwrap_or_default()
    }

    pub(super) fn save(&self, case: &Case, outcome: &Outcome) -> Result<()> {
        replace(&self.path(case), |out| Ok(serde_json::to_writer(out, outcome)?))
    }

    pub fn forget(&self, case: &Case) -> Result<()> {
        match fs::remove_file(self.path(case)) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(Error::write(&self.path(case), error)),
            _ => Ok(()),
        }
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.folder.join(name);
        // A sweep and a `--collect` beside it take turns. Both write from the same stored results.
        let _lock = loop {
            match Lock::take(&path).map_err(|error| Error::write(&path, error))? {
                Some(lock) => break lock,
                None => std::thread::sleep(std::time::Duration::from_millis(20)),
            }
        };
        replace(&path, |out| out.write_all(text.as_bytes()))
    }

    pub fn write_table(&self, study: &Study) -> Result<Table> {
        let table = Table::of(study, &study.cases, self);
        self.write("results.csv", &table.csv()).map(|()| table)
    }

    /// Writes the fits and the page. Returns the fits as text, and why any fit or plot could not be made.
    pub fn write_analysis(&self, study: &Study, table: &Table) -> Result<(String, Vec<String>)> {
        let (mut fits, mut faults) = (Vec::new(), Vec::new());
        for (number, spec) in (1..).zip(&study.fits) {
            match spec.fit(table) {
                Ok(fit) => fits.push((number, fit)),
                Err(why) => faults.push(format!("fit {number}: {why}")),
            }
        }
        if !study.fits.is_empty() {
            self.write("fits.csv", &fit::csv(&fits))?;
        }
        self.write("report.html", &page::html(study, table, &fits, &mut faults))?;
        Ok((fits.iter().map(|(_, fit)| format!("\n{fit}")).collect(), faults))
    }
}
