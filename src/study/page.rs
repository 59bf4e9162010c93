//! A study's page: plots of means over replicates, the fits, and the runs.

use super::fit::{Fit, HEADER};
use super::table::{Row, same, text};
use super::{Status, Study, Table};
use crate::report::{Axis, Page, Plot, Series, number};
use serde::Deserialize;
use serde_json::{Value, json};

/// As many as there are colours.
const MAX_SERIES: usize = 8;
const MAX_ROWS: usize = 1000;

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

/// The mean of y at one x, and its standard error.
#[derive(Clone, Copy)]
struct Mean {
    x: f64,
    y: f64,
    error: f64,
}

fn means(mut points: Vec<(f64, f64)>) -> Vec<Mean> {
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mean = |group: &[(f64, f64)]| {
        let count = group.len() as f64;
        let y = group.iter().map(|point| point.1).sum::<f64>() / count;
        let variance = group.iter().map(|point| (point.1 - y) * (point.1 - y)).sum::<f64>() / (count - 1.0);
        Mean { x: group[0].0, y, error: (variance / count).sqrt() }
    };
    points.chunk_by(|a, b| is_near(a.0, b.0)).map(mean).collect()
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
        let mut groups: Vec<(Value, Vec<(f64, f64)>)> = Vec::new();
        for row in table.select(&self.only)? {
            let [Some(x), Some(y)] = [&self.x, &self.y].map(|name| row.get(name).and_then(Value::as_f64)) else {
                continue;
            };
            let level = self.by.as_ref().and_then(|by| row.get(by)).unwrap_or(&Value::Null);
            match groups.iter_mut().find(|(other, _)| same(level, other)) {
                Some((_, points)) => points.push((x, y)),
                None => groups.push((level.clone(), vec![(x, y)])),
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

    fn add(&self, page: &mut Page, table: &Table) -> Result<(), String> {
        let (series, by) = (self.series(table)?, self.by.as_deref().unwrap_or_default());
        let axis = |label: String, log: bool| if log { Axis::log(label) } else { Axis::linear(label) };
        let ratio = self.relative_to.as_ref().map(|level| format!(" over that of {by} {}", text(&json!(level))));
        let title = self.title.clone().unwrap_or_else(|| format!("{} against {}", self.y, self.x));
        let y_axis = axis(self.y.clone() + &ratio.unwrap_or_default(), self.log_y);
        let mut plot = Plot::new(title, axis(self.x.clone(), self.log_x), y_axis);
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
    page.heading(&format!("Regression of {}", fit.response)).table(&HEADER, fit.rows(number));
    fit.remarks().iter().for_each(|remark| _ = page.paragraph(remark));
    let pairs = || fit.observed.iter().zip(&fit.model.residuals).map(|(&seen, &residual)| (seen - residual, residual));
    let ends = [f64::min, f64::max].map(|end| pairs().map(|pair| pair.0).fold(f64::NAN, end));
    let agreement = Plot::new("Observed against fitted", Axis::linear("fitted"), Axis::linear(&fit.response))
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

/// Adds to `faults` why any plot cannot be drawn, and shows them all.
pub fn html(study: &Study, table: &Table, fits: &[(usize, Fit)], faults: &mut Vec<String>) -> String {
    let mut page = Page::new(&study.title);
    let [done, failed, pending] = [Status::Done, Status::Failed, Status::Pending].map(|status| table.count(status));
    let manner = if study.timed { " They ran one at a time." } else { "" };
    page.paragraph(&format!("{done} runs are done, {failed} have failed and {pending} are pending.{manner}"));
    let plots = if study.plots.is_empty() { PlotSpec::defaults(study, table) } else { study.plots.clone() };
    for (number, plot) in (1..).zip(&plots) {
        faults.extend(plot.add(&mut page, table).err().map(|why| format!("plot {number}: {why}")));
    }
    faults.iter().for_each(|fault| _ = page.callout(fault));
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
