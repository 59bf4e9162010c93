//! The end of a sitting: the last checkpoint, the summary, and the files that are written whole.

use super::output::Job;
use super::record::Record;
use super::summary::peak_memory_bytes;
use super::{Run, Summary, output};
use crate::engine::Rollback;
use crate::measure::{Findings, Table};
use crate::report::{Page, Workload, add_physics, add_profile};
use crate::state::State;
use crate::warp::Profile;
use crate::{Error, Result, formats};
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
        let state = self.engine.last_state();
        // A checkpoint must not vouch for outputs that have failed.
        let saved = world.agree(streamed).and_then(|()| self.save(&state)).and(world.agree(self.streams.close()));
        let notes = self.take_notes();
        let Run { record, engine, checkpoint_seconds, checkpoint_lock: _lock, .. } = self;
        let simd = engine.simd();
        // What follows needs memory of its own.
        drop(engine);
        let findings = record.measurements.findings(&state);
        let mut summary =
            Summary { notes, warp, search, checkpoint_seconds, ..Summary::of(&record, &state, &findings, simd) };

        let files = &record.scenario.output;
        // A file called the final state must not pass for it while the run can still get there.
        let is_last = summary.finished || files.checkpoint.is_none() || saved.is_err();
        let written = [
            saved,
            files.report.as_deref().map_or(Ok(()), |path| write_report(path, &summary, &findings, &state)),
            files.state.as_deref().filter(|_| is_last).map_or(Ok(()), |path| write_state(path, state, &record)),
            files
                .tables
                .as_deref()
                .filter(|_| world.is_root())
                .map_or(Ok(()), |folder| write_tables(folder, &findings.tables)),
            files
                .trace
                .as_deref()
                .filter(|_| world.is_root())
                .zip(summary.warp.as_ref())
                .map_or(Ok(()), |(path, warp)| write_trace(path, warp)),
        ];
        summary.peak_memory_bytes = world.reduce(peak_memory_bytes(), Option::max);
        Ok((summary, written.into_iter().collect()))
    }
}

fn write_state(path: &Path, state: State, record: &Record) -> Result<()> {
    let format = output::format_of(path, record.scenario.output.format);
    let in_parts = format.as_ref().is_ok_and(|&format| formats::takes_parts(path, format));
    output::write_frame(state, record.time, &record.species, in_parts, &mut |parts| {
        formats::write_parts(path, output::format_of(path, record.scenario.output.format)?, parts)
    })
}

fn write_tables(folder: &Path, tables: &[Table]) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|error| Error::write(folder, error))?;
    let write = |table: &Table| formats::replace(&output::table_path(folder, table.name), |out| table.write_csv(out));
    tables.iter().try_for_each(write)
}

fn write_trace(path: &Path, warp: &Profile) -> Result<()> {
    formats::replace(path, |out| warp.write_trace(out))
}

fn write_report(path: &Path, summary: &Summary, findings: &Findings, state: &State) -> Result<()> {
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
    if !state.world.is_root() {
        return Ok(());
    }
    formats::replace(path, |out| out.write_all(page.html().as_bytes()))
}
