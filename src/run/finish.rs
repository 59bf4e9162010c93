//! The end of a sitting: the last checkpoint, the summary, and the files that are written whole.

use super::output::{Job, Whole};
use super::record::Record;
use super::summary::peak_memory_bytes;
use super::{Run, Summary, output};
use crate::engine::Rollback;
use crate::files::Staged;
use crate::measure::{Findings, Table};
use crate::report::{Page, Workload, add_physics, add_profile};
use crate::state::State;
use crate::{Result, formats};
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
        let (warp, search) = (self.engine.profile(), self.engine.search().map(|search| search.name()));
        let (world, streamed) = (self.world, self.streams.send(Job::Wait));
        let state = self.engine.final_state();
        // A checkpoint must not vouch for outputs that have failed.
        let mut saved = world.agree(streamed);
        let (files, finished) = (self.scenario().output.clone(), self.time() >= self.end_time());
        let has_whole = files.report.is_some() || files.tables.is_some() || files.trace.is_some();
        // A run that is stopped early may be killed soon, and its checkpoint comes before the analysis.
        if !finished || !(has_whole || files.state.is_some()) {
            saved = saved.and_then(|()| self.save(&state));
        }
        let findings = self.record.measurements.findings(&state);
        let summary = Summary::of(&self.record, &state, &findings, self.engine.simd());
        let mut summary = Summary { notes: self.take_notes(), warp, search, ..summary };

        let mut whole = Whole::default();
        whole.add(files.report.as_deref().and_then(|path| stage_report(path, &summary, &findings, &state)));
        if world.is_root() {
            whole.add(files.tables.iter().flat_map(|folder| findings.tables.iter().map(|it| stage_table(folder, it))));
            let trace = files.trace.as_deref().zip(summary.warp.as_ref());
            whole.add(trace.map(|(path, warp)| Staged::text(path, |out| warp.write_trace(out))));
        }
        // A file called the final state must not pass for it while the run can still get there.
        let last = files.state.as_deref().filter(|_| finished || files.checkpoint.is_none() || saved.is_err());
        let format = last.and_then(|path| output::format_of(path, files.format).ok());
        let images = state.balls.iter().map(|ball| state.present(ball).images);
        let lost = format.and_then(|format| formats::lost_images(format, images));
        summary.notes.extend(world.reduce(lost, Option::or));
        if files.checkpoint.is_some() && (has_whole || last.is_some()) {
            whole.add(last.and_then(|path| stage_state(path, state.clone(), &self.record)));
            whole.make_known(&mut self.record.known);
            saved = saved.and_then(|()| self.save(&state));
        } else {
            whole.add(last.and_then(|path| stage_state(path, state, &self.record)));
        }
        let written = saved.and(world.agree(self.streams.close())).and(whole.commit(&self.claims));
        summary.checkpoint_seconds = self.checkpoint_seconds;
        summary.peak_memory_bytes = world.reduce(peak_memory_bytes(), Option::max);
        Ok((summary, written))
    }
}

/// This is collective, and so is `stage_report`. Only the root has a file.
fn stage_state(path: &Path, state: State, record: &Record) -> Option<Result<Staged>> {
    let format = || output::format_of(path, record.scenario.output.format);
    let (in_parts, mut staged) = (format().is_ok_and(|format| formats::takes_parts(path, format)), None);
    let written = output::write_frame(state, record.time, &record.species, in_parts, &mut |parts| {
        formats::stage_parts(path, format()?, parts).map(|file| staged = Some(file))
    });
    written.map(|()| staged).transpose()
}

fn stage_table(folder: &Path, table: &Table) -> Result<Staged> {
    Staged::text(&output::table_path(folder, table.name), |out| table.write_csv(out))
}

fn stage_report(path: &Path, summary: &Summary, findings: &Findings, state: &State) -> Option<Result<Staged>> {
    let mut page = Page::new("warpball run");
    page.table(&["", ""], summary.rows().into_iter().map(|(label, value)| vec![label, value]));
    let add_warp = |page: &mut Page| {
        let options = summary.scenario.engine_options();
        let (balanced, by_sector) = (!options.fixed_borders, options.rollback == Rollback::Sector);
        if let Some(warp) = summary.warp.as_ref().filter(|_| state.world.is_root()) {
            add_profile(page, warp, Workload::Balls { balanced, by_sector });
        }
    };
    // Whoever measures nothing wants the profile first.
    if summary.scenario.measure.quantities.is_empty() {
        add_warp(&mut page);
        add_physics(&mut page, findings, state);
    } else {
        add_physics(&mut page, findings, state);
        add_warp(&mut page);
    }
    state.world.is_root().then(|| Staged::text(path, |out| out.write_all(page.html().as_bytes())))
}
