//! The end of a job: the last checkpoint, the summary, and the files that are written whole.

use super::output::{self, Whole};
use super::summary::peak_memory_bytes;
use super::system::Resting;
use super::{Run, Summary};
use crate::Result;
use crate::files::Staged;
use crate::measure::{Findings, Table};
use crate::report::{Page, Workload, add_profile, profile_tables};
use std::path::Path;

impl Run {
    /// Runs to the end time, or to the scenario's wall limit, and writes the remaining outputs.
    pub fn finish(mut self) -> Result<Summary> {
        while !self.out_of_time && self.step()? {}
        self.stop()
    }

    /// Ends here. Before the end time, that writes the checkpoint, or if there is none the outputs as they stand.
    pub fn stop(self) -> Result<Summary> {
        let (summary, written) = self.conclude()?;
        written.map(|()| summary)
    }

    /// The summary comes with the outcome of writing, so that a full disk does not take a long run's results with it.
    pub(crate) fn conclude(mut self) -> Result<(Summary, Result<()>)> {
        self.guarded(|_| Ok(()))?;
        self.update_totals();
        let (world, working, streamed) = (self.world, self.system.working(), self.wait_for_frame());
        let mut state = self.system.retire();
        // A checkpoint must not vouch for outputs that have failed.
        let mut saved = world.agree(streamed);
        let (files, finished) = (self.scenario().output.clone(), self.time() >= self.end_time());
        let has_whole =
            files.report.is_some() || files.tables.is_some() || files.trace.is_some() || files.profile.is_some();
        // A run that is stopped early may be killed soon, and its checkpoint comes before the analysis.
        if !finished || !(has_whole || files.state.is_some()) {
            saved = saved.and_then(|()| self.save(&*state));
        }
        let (mut summary, findings) = Summary::of(&self.record, &*state, working);
        summary.notes = self.take_notes();
        if finished && files.what_if {
            let outcome = state.what_if(self.scenario());
            summary.what_if =
                outcome.map_err(|why| summary.notes.push(format!("there are no projections: {why}"))).ok();
        }

        let mut whole = Whole::default();
        let page = files.report.as_deref().map(|path| (path, report(&summary, &findings, &*state, world.is_root())));
        if world.is_root() {
            whole.add(page.map(|(path, page)| Staged::text(path, |out| out.write_all(page.html().as_bytes()))));
            whole.add(files.tables.iter().flat_map(|folder| findings.tables.iter().map(|it| stage_table(folder, it))));
            for (folder, warp) in files.profile.iter().zip(&summary.warp) {
                whole.add(profile_tables(warp).iter().map(|table| stage_table(folder, table)));
            }
            let trace = files.trace.as_deref().zip(summary.warp.as_ref());
            whole.add(trace.map(|(path, warp)| Staged::text(path, |out| warp.write_trace(out))));
        }
        // A file called the final state must not pass for it while the run can still get there.
        let last = files.state.as_deref().filter(|_| finished || files.checkpoint.is_none() || saved.is_err());
        let saves_again = files.checkpoint.is_some() && (has_whole || last.is_some());
        whole.add(last.and_then(|path| state.stage(path, &self.record, !saves_again, &mut summary.notes)));
        if saves_again {
            whole.make_known(&mut self.record.known);
            saved = saved.and_then(|()| self.save(&*state));
        }
        let written = saved.and(world.agree(self.streams.close())).and(whole.commit(&self.claims));
        summary.checkpoint_seconds = self.checkpoint_seconds;
        summary.peak_memory_bytes = world.reduce(peak_memory_bytes(), Option::max);
        Ok((Summary { tables: findings.tables, ..summary }, written))
    }
}

fn stage_table(folder: &Path, table: &Table) -> Result<Staged> {
    Staged::text(&output::table_path(folder, table.name), |out| table.write_csv(out))
}

/// It is collective, but only the root's page is whole.
pub(super) fn report(summary: &Summary, findings: &Findings, state: &dyn Resting, is_root: bool) -> Page {
    let (mut page, scenario) = (Page::new("warpball run"), &summary.scenario);
    page.provenance(summary.provenance());
    page.table(&[], summary.rows().into_iter().map(|(label, value)| vec![label, value]));
    let add_warp = |page: &mut Page| {
        summary.warp.iter().filter(|_| is_root).for_each(|warp| add_profile(page, warp, Workload::of(scenario)));
        summary.what_if.iter().for_each(|what_if| what_if.add_to(page));
    };
    // Whoever measures nothing wants the profile first.
    if scenario.measure.quantities.is_empty() {
        add_warp(&mut page);
        state.plot(&mut page, findings);
    } else {
        state.plot(&mut page, findings);
        add_warp(&mut page);
    }
    page
}

impl Workload {
    pub(crate) fn of(scenario: &crate::Scenario) -> Workload {
        let by_sector = scenario.engine.rollback() == crate::scenario::Rollback::Sector;
        let balls = Workload::Balls { balanced: scenario.engine.balance(), by_sector };
        if scenario.has_bodies() { Workload::Bodies } else { balls }
    }
}
