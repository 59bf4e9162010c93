//! What a caller can have of a run that has not ended.

use super::finish::report;
use super::{Run, Summary};
use crate::Result;
use crate::files::{Claim, Claims};
use crate::physics::{Ball, Vector};
use std::path::Path;

impl Run {
    /// 2 or 3.
    pub fn dim(&self) -> usize {
        self.system.dim()
    }

    /// The centres in id order: those of [`Run::frame`], in a fraction of its time.
    pub fn positions(&self) -> Vec<Vector> {
        self.system.vectors(|ball: &Ball| ball.x).unwrap_or_else(|| self.frame().positions)
    }

    /// The same for the velocities.
    pub fn velocities(&self) -> Vec<Vector> {
        self.system.vectors(|ball: &Ball| ball.v).or_else(|| self.frame().velocities).unwrap_or_default()
    }

    /// The `digest` of a summary that was made now.
    pub fn digest(&self) -> String {
        format!("{:016x}", self.system.copy().digest())
    }

    /// The results so far. The run goes on as if nobody had asked.
    pub fn summary(&mut self) -> Summary {
        self.update_totals();
        let (summary, findings) = Summary::of(&self.record, &*self.system.copy(), self.system.working());
        Summary { tables: findings.tables, ..summary }
    }

    /// The page that the key `output.report` would write if the run ended here.
    pub fn report(&mut self) -> String {
        self.update_totals();
        let state = self.system.copy();
        let (summary, findings) = Summary::of(&self.record, &*state, self.system.working());
        report(&summary, &findings, &*state, true).html()
    }

    /// Writes a checkpoint now. Only the run's own checkpoint is replaced without `force`.
    pub fn save_checkpoint(&mut self, path: impl AsRef<Path>, force: bool) -> Result<()> {
        let path = path.as_ref();
        let is_own = self.scenario().output.checkpoint.iter().any(|own| crate::files::paths::same_file(own, path));
        let _claims = (!is_own).then(|| Claims::of(&[Claim::new("checkpoint", path, force)], &[])).transpose()?;
        self.update_totals();
        self.guarded(Run::wait_for_frame)?;
        self.save_to(path, &*self.system.copy())
    }
}
