//! A study's page: plots of means over replicates, the fits, and the runs.

use super::fit::{Fit, HEADER};
use super::table::{Row, same, text};
use super::{Status, Study, Table};
use crate::digits::number;
use crate::measure::Estimate;
use crate::report::{Axis, Page, Plot, Provenance, Series};
use serde::Deserialize;
use serde_json::{Value, json};

/// As many as there are colours.
const MAX_SERIES: usize = 8;
const MAX_ROWS: usize = 1000;

/// The columns whose names do not say what they hold.
const LABELS: [(&str, &str); 13] = [
    ("density", "packing fraction"),
    ("compressibility", "compressibility factor Z"),
    ("temperature", "kT"),
    ("mean_temperature", "mean kT"),
    ("collision_rate", "collisions of a ball in a unit of time"),
    ("diffusion", "diffusion coefficient"),
    ("seconds_per_time", "real seconds for a unit of time"),
    ("collisions_per_second", "collisions a second"),
    ("run_seconds", "real seconds"),
    ("dim", "dimensions"),
    ("engine.dt", "time step"),
    ("engine.kind", "engine"),
    ("warp.efficiency", "share of events committed"),
];

/// A column's name in words.
fn label(column: &str) -> String {
    let plain = || column.trim_start_matches("engine.").trim_start_matches("warp.").replace(['_', '.'], " ");
    LABELS.iter().find(|(name, _)| *name == column).map_or_else(plain, |(_, label)| (*label).to_owned())
}

/// A `[[plot]]` of the study file.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlotSpec {
    x: String,
    y: String,
    title: Option<String>,
    /// Each value of this column is a series.
    by: Option<String>,
    /// Every series is divided by the one with this value.
    relative_to: Option<toml::Value>,
    #[serde(default)]
    log_x: bool,
    #[serde(default)]
    log_y: bool,
    #[serde(default)]
    only: toml::Table,
}

/// The y at one x of a run, or the mean of several, and its standard error or NaN.
#[derive(Clone, Copy)]
struct Mean {
    x: f64,
    y: f64,
    error: f64,
}

/// The error of a mean is from the scatter of its runs, or from their own errors if that gives more.
fn means(mut runs: Vec<Mean>) -> Vec<Mean> {
    runs.sort_by(|a, b| a.x.total_cmp(&b.x));
    let mean = |group: &[Mean]| {
        let count = group.len() as f64;
        let y = group.iter().map(|run| run.y).sum::<f64>() / count;
        let scatter = group.iter().map(|run| (run.y - y) * (run.y - y)).sum::<f64>() / (count - 1.0);
        let own = group.iter().map(|run| run.error * run.error).sum::<f64>() / count;
        Mean { x: group[0].x, y, error: (scatter.max(own) / count).sqrt() }
    };
    runs.chunk_by(|a, b| is_near(a.x, b.x)).map(mean).collect()
}

/// A measured x, such as a packing fraction, may differ in its last digits between replicates.
fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs()
}

impl PlotSpec {
    /// The main results against each numeric key, for a study that asks for no plots.
    fn defaults(study: &Study, table: &Table) -> Vec<PlotSpec> {
        let is_numeric = |name: &str| table.with(Status::Done).any(|row| row.get(name).is_some_and(Value::is_number));
        let results = if study.timed {
            ["seconds_per_time", "collisions_per_second"]
        } else {
            ["compressibility", "collision_rate"]
        };
        let mut plots = Vec::new();
        for x in study.keys.iter().filter(|key| is_numeric(key)) {
            let by = study.keys.iter().rfind(|&key| key != x);
            let plot = |y: &str| PlotSpec { x: x.clone(), y: y.into(), by: by.cloned(), ..PlotSpec::default() };
            plots.extend(results.into_iter().filter(|y| is_numeric(y)).map(plot));
        }
        plots
    }

    fn series(&self, table: &Table) -> Result<Vec<(Value, Vec<Mean>)>, String> {
        [&self.x, &self.y].into_iter().chain(&self.by).try_for_each(|name| table.require(name))?;
        let mut groups: Vec<(Value, Vec<Mean>)> = Vec::new();
        for row in table.select(&self.only)? {
            let [Some(x), Some(y)] = [&self.x, &self.y].map(|name| row.get(name).and_then(Value::as_f64)) else {
                continue;
            };
            let error = row.get(&format!("{}_error", self.y)).and_then(Value::as_f64).unwrap_or(f64::NAN);
            let level = self.by.as_ref().and_then(|by| row.get(by)).unwrap_or(&Value::Null);
            match groups.iter_mut().find(|(other, _)| same(level, other)) {
                Some((_, points)) => points.push(Mean { x, y, error }),
                None => groups.push((level.clone(), vec![Mean { x, y, error }])),
            }
        }
        if groups.is_empty() {
            return Err(format!("no finished run has numbers for both {} and {}", self.x, self.y));
        }
        let mut series: Vec<_> = groups.into_iter().map(|(level, points)| (level, means(points))).collect();
        if let Some(level) = &self.relative_to {
            let base = series.iter().find(|(other, _)| same(&json!(level), other));
            let base = base.ok_or(format!("relative_to is {level}, which no run has in the column `by`"))?.1.clone();
            for mean in series.iter_mut().flat_map(|(_, means)| means) {
                let unit = base.iter().find(|unit| is_near(unit.x, mean.x)).map_or(f64::NAN, |unit| unit.y);
                (mean.y, mean.error) = (mean.y / unit, mean.error / unit.abs());
            }
        }
        Ok(series)
    }

    fn add_values(&self, page: &mut Page, table: &Table) {
        let Ok(series) = self.series(table) else { return };
        let header: Vec<&str> = self.by.iter().chain([&self.x, &self.y]).map(String::as_str).collect();
        let rows = series.iter().flat_map(|(level, means)| means.iter().map(move |mean| (level, mean)));
        let cells = |(level, mean): (&Value, &Mean)| {
            let y = Estimate { value: mean.y, error: mean.error.is_finite().then_some(mean.error) };
            self.by.iter().map(|_| text(level)).chain([number(mean.x), y.to_string()]).collect::<Vec<_>>()
        };
        page.table(&header, rows.take(MAX_ROWS).map(cells));
    }

    fn add(&self, page: &mut Page, table: &Table) -> Result<(), String> {
        let (series, by) = (self.series(table)?, label(self.by.as_deref().unwrap_or_default()));
        let [x, y] = [&self.x, &self.y].map(|column| label(column));
        let axis = |label: String, log: bool| if log { Axis::log(label) } else { Axis::linear(label) };
        let ratio = self.relative_to.as_ref().map(|level| format!(" over that of {by} {}", text(&json!(level))));
        let title = self.title.clone().unwrap_or_else(|| format!("{y} against {x}"));
        let y_axis = axis(y + &ratio.unwrap_or_default(), self.log_y);
        let mut plot = Plot::new(title, axis(x, self.log_x), y_axis);
        for (level, means) in series.iter().take(MAX_SERIES) {
            let name = if level.is_null() { String::new() } else { format!("{by} {}", text(level)) };
            let points = Series::points(name, means.iter().map(|mean| (mean.x, mean.y)));
            plot = plot.with(points.joined().errors(means.iter().map(|mean| mean.error)));
        }
        let averaged = series.iter().flat_map(|(_, means)| means).any(|mean| mean.error.is_finite());
        let caption = [
            averaged.then(|| "Means over the runs that share a point, with one standard error.".to_owned()),
            (series.len() > MAX_SERIES).then(|| format!("The first {MAX_SERIES} of {} series.", series.len())),
        ];
        page.plot(&plot, &caption.into_iter().flatten().collect::<Vec<_>>().join(" "));
        Ok(())
    }
}

fn add_fit(page: &mut Page, fit: &Fit) {
    page.heading(&format!("Regression of {}", label(&fit.response))).table(&HEADER, fit.rows(number));
    fit.remarks().iter().for_each(|remark| _ = page.paragraph(remark));
    let pairs = || fit.observed.iter().zip(&fit.model.residuals).map(|(&seen, &residual)| (seen - residual, residual));
    let ends = [f64::min, f64::max].map(|end| pairs().map(|pair| pair.0).fold(f64::NAN, end));
    let agreement = Plot::new("Observed against fitted", Axis::linear("fitted"), Axis::linear(label(&fit.response)))
        .with(Series::points("", pairs().map(|(fitted, residual)| (fitted, fitted + residual))))
        .with(Series::dashed("", ends.map(|end| (end, end))));
    let residuals = Plot::new("Residuals", Axis::linear("fitted"), Axis::linear("observed less fitted"))
        .with(Series::points("", pairs()))
        .with(Series::dashed("", ends.map(|end| (end, 0.0))));
    page.plot(&agreement, "A perfect fit lies on the line.");
    page.plot(&residuals, "A curve or a funnel means that the p-values cannot be trusted; `log = true` may help.");
}

fn add_runs<'a>(page: &mut Page, columns: &[&str], rows: impl Iterator<Item = &'a Row>) {
    let show = |value: &Value| value.as_f64().filter(|_| value.is_f64()).map_or_else(|| text(value), number);
    let cells = |row: &Row| columns.iter().map(|&name| row.get(name).map(show).unwrap_or_default()).collect::<Vec<_>>();
    page.table(columns, rows.take(MAX_ROWS).map(cells));
}

fn provenance(study: &Study, table: &Table) -> Provenance {
    let warmups = || table.with(Status::Done).filter_map(|row| row.get("warmup")?.as_f64());
    let seeds = || study.cases.iter().map(|case| case.scenario.seed());
    let range = |[low, high]: [String; 2]| if low == high { low } else { format!("from {low} to {high}, by run") };
    let how =
        if study.cases.iter().any(|case| case.scenario.warmup.is_none()) { "found by the runs" } else { "as given" };
    Provenance {
        seed: range([seeds().min(), seeds().max()].map(|seed| seed.unwrap_or(0).to_string())),
        warmup: Some(format!(
            "{}, {how}",
            range([f64::min, f64::max].map(|end| number(warmups().reduce(end).unwrap_or(0.0))))
        )),
        scenario: None,
    }
}

/// Adds to `faults` why any plot cannot be drawn, and shows them all.
pub fn html(study: &Study, table: &Table, fits: &[(usize, Fit)], faults: &mut Vec<String>) -> String {
    let mut page = Page::new(&study.title);
    let [done, failed, pending] = [Status::Done, Status::Failed, Status::Pending].map(|status| table.count(status));
    let manner = if study.timed { " They ran one at a time." } else { "" };
    page.paragraph(&format!("{done} runs are done, {failed} have failed and {pending} are pending.{manner}"));
    page.provenance(provenance(study, table));
    let plots = if study.plots.is_empty() { PlotSpec::defaults(study, table) } else { study.plots.clone() };
    for (number, plot) in (1..).zip(&plots) {
        faults.extend(plot.add(&mut page, table).err().map(|why| format!("plot {number}: {why}")));
    }
    faults.iter().for_each(|fault| _ = page.callout(fault));
    if !plots.is_empty() {
        page.heading("The plotted values");
        plots.iter().for_each(|plot| plot.add_values(&mut page, table));
    }
    fits.iter().for_each(|(_, fit)| add_fit(&mut page, fit));

    let settings = || ["row"].into_iter().chain(study.keys.iter().map(String::as_str));
    if failed > 0 {
        let columns: Vec<_> = settings().chain(["error"]).collect();
        add_runs(page.heading("Failed runs"), &columns, table.with(Status::Failed));
    }
    let mut columns: Vec<&str> = settings().collect();
    for name in ["seed", "collisions"].into_iter().chain(plots.iter().map(|plot| plot.y.as_str())) {
        columns.extend(Some(name).filter(|name| !columns.contains(name) && table.require(name).is_ok()));
    }
    page.heading("Runs").paragraph(&format!("Up to {MAX_ROWS} are listed. `results.csv` has every run and column."));
    add_runs(&mut page, &columns, table.with(Status::Done));
    page.html()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_means_error_is_the_larger_of_its_scatter_and_its_runs_own() {
        let error =
            |runs: &[(f64, f64)]| means(runs.iter().map(|&(y, error)| Mean { x: 1.0, y, error }).collect())[0].error;
        assert_eq!(error(&[(3.0, 0.5)]), 0.5);
        assert_eq!(error(&[(3.0, 0.5), (5.0, 0.5)]), 1.0);
        assert_eq!(error(&[(3.0, 4.0); 4]), 2.0);
        assert_eq!(error(&[(3.0, f64::NAN), (5.0, f64::NAN)]), 1.0);
        assert!(error(&[(3.0, f64::NAN)]).is_nan());
    }
}
