//! The files that are written whole at the end of a job, and how the next job knows them for its own.
//!
//! They are staged, then the checkpoint takes their fingerprints, and only then are they renamed. So after a kill at any
//! moment the checkpoint knows whichever version is in place.

use super::{files, is_whole};
use crate::Result;
use crate::files::{Claims, Fingerprint, Staged, is_stream};
use crate::scenario::Scenario;
use serde::{Deserialize, Serialize};

/// The contents that a resumed run may replace. The checkpoints of version 0.1.0 do not say, and know files by name.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Known(pub(super) Option<Vec<Fingerprint>>);

impl Known {
    /// What is there now, once the outputs have been claimed.
    pub fn at_start(scenario: &Scenario) -> Known {
        let is_wanted = |key| scenario.output.checkpoint.is_some() && is_whole(key);
        let paths = files(scenario).into_iter().filter(|(key, path)| is_wanted(key) && !is_stream(path));
        Known(Some(paths.filter_map(|(_, path)| Fingerprint::of(&path)).collect()))
    }
}

/// One file's failure does not keep the others from being written.
#[derive(Default)]
pub struct Whole(Vec<Result<Staged>>);

impl Whole {
    pub fn add(&mut self, files: impl IntoIterator<Item = Result<Staged>>) {
        self.0.extend(files);
    }

    pub fn make_known(&self, known: &mut Known) {
        let partials = self.0.iter().flatten().filter_map(|staged| staged.partial.as_deref());
        known.0.get_or_insert_default().extend(partials.filter_map(Fingerprint::of));
    }

    /// Gives the first error.
    pub fn commit(self, claims: &Claims) -> Result<()> {
        self.0.into_iter().map(|staged| claims.commit(staged?)).fold(Ok(()), Result::and)
    }
}
