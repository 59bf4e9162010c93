//! The study file, and the runs that it stands for.

use super::fit::FitSpec;
use super::page::PlotSpec;
use crate::error::refuse;
use crate::physics::mix;
use crate::scenario::{Scenario, Seconds, parse_toml, read_text};
use crate::{Error, Result};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use toml::Value;

const MAX_RUNS: usize = 100_000;

/// Stands for the number of the row in the name of an output.
const ROW: &str = "{row}";

/// Scenario keys, such as `engine.cells`, with their values.
pub type Settings = Vec<(String, Value)>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    version: Option<u32>,
    title: Option<String>,
    scenario: Option<PathBuf>,
    replicates: Option<usize>,
    timed: bool,
    seconds: Option<Seconds>,
    #[serde(with = "crate::scenario::as_table")]
    base: Scenario,
    grid: toml::Table,
    #[serde(alias = "rows")]
    row: Vec<toml::Table>,
    fit: Vec<FitSpec>,
    plot: Vec<PlotSpec>,
}

pub struct Study {
    pub title: String,
    /// Whether runs must have the machine to themselves.
    pub timed: bool,
    /// The real time after which each run ends.
    pub seconds: Option<f64>,
    /// The keys that rows or the grid set.
    pub keys: Vec<String>,
    pub cases: Vec<Case>,
    pub(super) fits: Vec<FitSpec>,
    pub(super) plots: Vec<PlotSpec>,
}

/// One run.
pub struct Case {
    pub row: usize,
    pub settings: Settings,
    pub scenario: Scenario,
    /// Of all that its result depends on. It names the stored result, which so outlives edits to the rest of the study.
    pub fingerprint: u64,
}

impl Study {
    pub fn read(path: &Path) -> Result<Study> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let study = read_text(path).and_then(|text| Study::parse(&text, &name, path.parent().unwrap_or(Path::new(""))));
        study.map_err(|error| error.at(path.display()))
    }

    /// Paths count from `folder`.
    fn parse(text: &str, name: &str, folder: &Path) -> Result<Study> {
        let file: File = parse_toml(text).map_err(|error| match Scenario::from_toml(text) {
            Ok(_) => Error::setting("this is a scenario. A study has its keys under [base], and lists under [grid]"),
            Err(_) => Scenario::fault_in(text, "base").unwrap_or(error),
        })?;
        if file.scenario.is_none() && file.base == Scenario::default() && file.grid.is_empty() && file.row.is_empty() {
            refuse!("the study has nothing to run: give it a [base], a [grid] or a [[row]]");
        }
        let seconds = file.seconds.map(|seconds| seconds.0);
        let (base, points) = (file.base(folder)?, file.points()?);
        let mut study = Study {
            title: file.title.unwrap_or_else(|| name.to_owned()),
            timed: file.timed || seconds.is_some(),
            seconds,
            keys: Vec::new(),
            cases: Vec::new(),
            fits: file.fit,
            plots: file.plot,
        };
        let (replicates, mut seen) = (file.replicates.unwrap_or(1), FxHashMap::default());
        // Replicates come round by round, so that a drift in the machine's speed falls on all points alike.
        for (row, settings) in points.iter().cycle().take(replicates * points.len()).enumerate() {
            let mut scenario = base.clone();
            for (key, value) in settings {
                scenario.set(key, &value.to_string())?;
                if !study.keys.contains(key) {
                    study.keys.push(key.clone());
                }
            }
            scenario.seed = Some(scenario.seed().wrapping_add((row / points.len()) as u64));
            name_outputs(&mut scenario, row, replicates * points.len())?;
            let hash = study.fingerprint(&scenario, folder)?;
            let repeat = seen.entry(hash).and_modify(|count| *count += 1).or_insert(0);
            scenario.anchor_paths(folder);
            study.cases.push(Case { row, settings: settings.clone(), scenario, fingerprint: mix(hash, *repeat) });
        }
        study.fits.iter().try_for_each(FitSpec::check)?;
        Ok(study)
    }

    fn fingerprint(&self, scenario: &Scenario, folder: &Path) -> Result<u64> {
        let stamp = |path: &PathBuf| folder.join(path).metadata().ok().map(|file| (file.len(), file.modified().ok()));
        let inputs: Vec<_> = scenario.input.iter().map(stamp).collect();
        let text = format!("{}{:?}", scenario.to_toml()?, (self.timed, self.seconds, inputs));
        Ok(text.bytes().map(u64::from).fold(0, mix))
    }
}

impl File {
    fn base(&self, folder: &Path) -> Result<Scenario> {
        let Some(path) = &self.scenario else { return Ok(self.base.clone()) };
        let full = folder.join(path);
        let read = read_text(&full).and_then(|text| Scenario::from_toml(&text));
        let mut base = read.map_err(|error| error.at(full.display()))?;
        base.anchor_paths(path.parent().unwrap_or(Path::new("")));
        base.overlay(&self.base).map(|()| base)
    }

    /// Every row at every point of the grid, whose last key changes fastest.
    fn points(&self) -> Result<Vec<Settings>> {
        let mut points: Vec<Settings> = self.row.iter().map(flatten).collect();
        points.resize(points.len().max(1), Vec::new());
        let replicates = self.replicates.unwrap_or(1);
        if replicates == 0 {
            refuse!("replicates is 0: it counts the runs of each point, so give 1 or more");
        }
        let fits = |points: usize| match points.saturating_mul(replicates) {
            ..=MAX_RUNS => Ok(()),
            _ => refuse!("the study has over {MAX_RUNS} runs, which is the limit: split it into several"),
        };
        fits(points.len())?;
        for (key, levels) in flatten(&self.grid) {
            let Some(levels) = levels.as_array().filter(|levels| !levels.is_empty()) else {
                refuse!("grid.{key} is {levels}: give a list of values, or move it to [base]");
            };
            if points.iter().flatten().any(|(other, _)| *other == key) {
                refuse!("{key} is set both by a row and by the grid: leave it out of one");
            }
            fits(points.len().saturating_mul(levels.len()))?;
            let with = |point: &Settings, level: &Value| [&point[..], &[(key.clone(), level.clone())]].concat();
            points = points.iter().flat_map(|point| levels.iter().map(move |level| with(point, level))).collect();
        }
        Ok(points)
    }
}

/// The values of nested tables, under dotted keys.
pub(super) fn flatten(table: &toml::Table) -> Settings {
    let leaves = |(key, value): (&String, &Value)| match value {
        Value::Table(inner) => flatten(inner).into_iter().map(|(name, leaf)| (format!("{key}.{name}"), leaf)).collect(),
        leaf => vec![(key.clone(), leaf.clone())],
    };
    table.iter().flat_map(leaves).collect()
}

fn name_outputs(scenario: &mut Scenario, row: usize, rows: usize) -> Result<()> {
    for path in scenario.output.paths_mut() {
        let name = path.to_string_lossy();
        if rows > 1 && !name.contains(ROW) {
            refuse!("every run would write {name}: put {ROW} in its name");
        }
        *path = name.replace(ROW, &row.to_string()).into();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_studies_of_the_benchmarks_are_valid() {
        let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("bench/studies")).unwrap();
        let studies: Vec<_> = files.map(|file| Study::read(&file.unwrap().path()).unwrap()).collect();
        assert!(studies.len() >= 3);
        for case in studies.iter().flat_map(|study| &study.cases) {
            case.scenario.check_settings().unwrap();
        }
    }
}
