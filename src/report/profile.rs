//! The part of a page that shows where a Time Warp run's time went.

use super::diagnosis::{Workload, diagnose, percent, ranked};
use super::{Axis, HeatMap, Page, Plot, Series};
use crate::digits::number;
use crate::warp::{Cascade, Distribution, Profile, Sample, TimeSplit, WorkerProfile};

/// The most workers drawn in one plot.
const MOST_LINES: usize = 6;
/// The most workers whose time is shown.
const MOST_BARS: usize = 16;
/// The most rows of a map. Beyond it, neighbouring sectors share a row.
const MOST_ROWS: usize = 64;
/// The points of a curve of rates.
const RATE_POINTS: usize = 48;

const PARTS: [&str; 8] =
    ["forward work", "undo", "ghosts and duplicated work", "messages", "GVT", "commit", "stops and output", "waiting"];

pub(crate) fn add_profile(page: &mut Page, profile: &Profile, workload: Workload) {
    page.heading("Time Warp").callout(&diagnose(profile, workload));
    add_totals(page, profile);
    add_losses(page, profile, workload);
    page.heading("Where the time went");
    let rows = [("all".to_owned(), profile.seconds)].into_iter().chain(extreme_workers(profile));
    page.shares(&PARTS, rows.map(|(name, seconds)| (name, parts(seconds))));
    page.table(
        &PARTS,
        [parts(profile.seconds).iter().map(|part| percent(part / profile.seconds.total())).collect::<Vec<_>>()],
    );
    add_progress(page, profile);
    add_histogram(page, "GVT interval", "seconds", &profile.gvt_interval);
    if profile.total.stragglers == 0 {
        page.paragraph("There were no stragglers, and so no rollbacks.");
        return;
    }
    page.heading("Rollbacks and stragglers");
    page.heat_map(
        &rollback_map(profile),
        "States undone, in percent of those saved. A hot spot is a sector that runs ahead of its neighbours.",
    );
    page.heat_map(&straggler_map(profile), "A heavy column is a sector that lags; a heavy row is one that runs ahead.");
    let total = &profile.total;
    add_histogram(page, "Rollback depth", "states undone", &total.rollback_depth);
    add_histogram(page, "Straggler lateness", "simulated time", &total.straggler_lateness);
    add_cascades(page, profile);
}

fn add_losses(page: &mut Page, profile: &Profile, workload: Workload) {
    let losses = ranked(profile, workload);
    if !losses.is_empty() {
        let rows = losses
            .into_iter()
            .map(|it| [it.cause.into(), percent(it.share), format!("{:.2}", it.gain), it.advice.replace('`', "")]);
        page.table(&["loss", "of the workers' time", "most speed-up if mended", "remedy"], rows);
    }
}

fn add_cascades(page: &mut Page, profile: &Profile) {
    if profile.cascades.is_empty() {
        return;
    }
    page.heading("The costliest stragglers");
    page.paragraph(
        "Each with all that it undid, in its receiver and by anti-messages beyond. `--trace` draws them as arrows.",
    );
    let cells = |it: &Cascade| {
        let place = it.place.map_or(String::new(), |place| place.map(number).join(", "));
        let counts =
            [it.states_undone, it.rollbacks, it.anti_messages, it.sectors.into()].map(|count| count.to_string());
        [&[number(it.time), it.sender.to_string(), it.sector.to_string(), place][..], &counts].concat()
    };
    let headings =
        ["time", "from sector", "to sector", "place", "states undone", "rollbacks", "anti-messages", "sectors reached"];
    page.table(&headings, profile.cascades.iter().map(cells));
}

/// Every worker, or of many the busiest and the idlest.
fn extreme_workers(profile: &Profile) -> impl Iterator<Item = (String, TimeSplit)> {
    let mut workers: Vec<_> = profile.workers.iter().map(|worker| worker.seconds).enumerate().collect();
    if workers.len() > MOST_BARS {
        workers.sort_by(|a, b| b.1.working().total_cmp(&a.1.working()));
        workers.drain(MOST_BARS / 2..workers.len() - MOST_BARS / 2);
    }
    workers.into_iter().map(|(index, seconds)| (format!("worker {index}"), seconds))
}

fn parts(seconds: TimeSplit) -> Vec<f64> {
    let TimeSplit { forward, duplicated, undo, messages, gvt, commit, output, waiting } = seconds;
    vec![forward, undo, duplicated, messages, gvt, commit, output, waiting]
}

fn add_totals(page: &mut Page, profile: &Profile) {
    let (total, count) = (&profile.total, |count: u64| number(count as f64));
    let window = number(profile.window.mean.unwrap_or(f64::NAN)) + if profile.window.tuned { " (tuned)" } else { "" };
    let ranks = if profile.ranks > 1 { format!(" in {} ranks", profile.ranks) } else { String::new() };
    let layout = [
        ("threads", format!("{}{ranks}", profile.threads)),
        ("cores", profile.cores.to_string()),
        ("sectors", profile.sectors.to_string()),
        ("seconds", number(profile.wall_seconds)),
        ("mean window", window),
        ("GVT rounds", count(profile.gvt_rounds)),
        ("imbalance", percent(profile.imbalance.unwrap_or(f64::NAN))),
        ("peak history, MB", number(total.peak_history_bytes as f64 / 1e6)),
    ];
    let work = [
        ("committed", count(total.committed)),
        ("rolled back", count(total.rolled_back)),
        ("efficiency", percent(total.efficiency.unwrap_or(f64::NAN))),
        ("messages", count(total.messages)),
        ("stragglers", count(total.stragglers)),
        ("anti-messages", count(total.anti_messages)),
        ("primary rollbacks", count(total.primary_rollbacks)),
        ("secondary rollbacks", count(total.secondary_rollbacks)),
    ];
    for row in [layout, work] {
        let (names, values): (Vec<_>, Vec<_>) = row.into_iter().unzip();
        page.table(&names, [values]);
    }
}

/// A plot against the wall clock, with a line for each of some workers spread over them all.
fn by_worker(profile: &Profile, title: &str, y: Axis, curve: impl Fn(&[Sample]) -> Vec<(f64, f64)>) -> Plot {
    let shown = profile.workers.iter().enumerate().step_by(profile.workers.len().div_ceil(MOST_LINES).max(1));
    let line =
        |(index, worker): (usize, &WorkerProfile)| Series::line(format!("worker {index}"), curve(&worker.samples));
    shown.map(line).fold(Plot::new(title, Axis::linear("seconds"), y), Plot::with)
}

fn each(value: fn(&Sample) -> f64) -> impl Fn(&[Sample]) -> Vec<(f64, f64)> {
    move |samples| samples.iter().map(|sample| (sample.seconds, value(sample))).collect()
}

fn efficiency(samples: &[Sample]) -> Vec<(f64, f64)> {
    let marks: Vec<_> = samples.iter().step_by(samples.len().div_ceil(RATE_POINTS).max(1)).collect();
    let between = |pair: &[&Sample]| {
        let (processed, undone) = (pair[1].processed - pair[0].processed, pair[1].rolled_back - pair[0].rolled_back);
        (processed > 0).then(|| (pair[1].seconds, (1.0 - undone as f64 / processed as f64).max(0.0)))
    };
    marks.windows(2).filter_map(between).collect()
}

fn add_progress(page: &mut Page, profile: &Profile) {
    let from_zero = |label: &str| Axis::linear(label).including(0.0);
    let gvt = profile.workers.first().map(|worker| each(|sample| sample.gvt)(&worker.samples)).unwrap_or_default();
    let clocks =
        by_worker(profile, "Local clocks and GVT", Axis::linear("simulated time"), each(|sample| sample.clock));
    page.plot(
        &clocks.with(Series::dashed("GVT", gvt).colour(6)),
        "The slope is the speed of the run. A flat stretch is a stop or a stall.",
    );
    let lead =
        by_worker(profile, "Lead over GVT", from_zero("simulated time"), each(|sample| sample.clock - sample.gvt));
    page.plot(&lead, "The worker that stays lowest holds the others back.");
    let kept =
        by_worker(profile, "Efficiency", Axis::linear("kept / processed").including(1.0).including(0.9), efficiency);
    page.plot(&kept, "The share of events that were not undone.");
    let window = by_worker(profile, "Window", from_zero("simulated time"), each(|sample| sample.window));
    page.plot(&window, "How far past GVT a worker may run. A tuned window narrows when work is undone.");
    let megabytes = each(|sample| sample.history_bytes as f64 / 1e6);
    page.plot(
        &by_worker(profile, "History", from_zero("MB"), megabytes),
        "What is kept for undoing. It should not grow.",
    );
}

fn names(count: usize, step: usize) -> Vec<String> {
    (0..count).step_by(step).map(|index| index.to_string()).collect()
}

/// The sectors as they lie in the box, with the layers of the third axis side by side; failing that, in rows by id.
fn rollback_map(profile: &Profile) -> HeatMap {
    let count = profile.per_sector.len();
    let grid = profile.grid.filter(|grid| grid.iter().product::<usize>() == count);
    let side = count.isqrt().max(1);
    let [across, up, layers] = grid.unwrap_or([count.div_ceil(side), side, 1]);
    // A blank column parts the layers.
    let width = layers * (across + 1) - 1;
    let mut values = vec![f64::NAN; width * up];
    for (id, sector) in profile.per_sector.iter().enumerate() {
        let (x, y, z) = (id % across, id / across % up, id / (across * up));
        let (undone, saved) = (sector.activity.states_undone, sector.activity.states_saved);
        values[y * width + z * (across + 1) + x] = 100.0 * undone as f64 / saved.max(1) as f64;
    }
    let column = |index: usize| match (index % (across + 1), index / (across + 1)) {
        (x, _) if x == across => String::new(),
        (x, z) if layers > 1 => format!("{x}, {z}"),
        (x, _) => x.to_string(),
    };
    let (x_label, y_label, rows) = match grid {
        Some(_) => (if layers > 1 { "x, z" } else { "x" }, "y", names(up, 1)),
        None => ("place in the row", "first sector of the row", names(across * up, across.max(1))),
    };
    let (title, columns) = ("Rollback map".to_owned(), (0..width).map(column).collect());
    HeatMap { title, x_label: x_label.into(), y_label: y_label.into(), columns, rows, values, from_zero: true }
}

fn straggler_map(profile: &Profile) -> HeatMap {
    let count = profile.per_sector.len();
    let group = count.div_ceil(MOST_ROWS).max(1);
    let side = count.div_ceil(group);
    let mut values = vec![f64::NAN; side * side];
    for (receiver, sector) in profile.per_sector.iter().enumerate() {
        for &(sender, stragglers) in &sector.stragglers_from {
            let cell = &mut values[receiver / group * side + sender as usize / group];
            *cell = cell.max(0.0) + stragglers as f64;
        }
    }
    HeatMap {
        title: "Who sends stragglers to whom".into(),
        x_label: "sending sector".into(),
        y_label: "receiving sector".into(),
        columns: names(count, group),
        rows: names(count, group),
        values,
        from_zero: true,
    }
}

fn add_histogram(page: &mut Page, title: &str, unit: &str, distribution: &Distribution) {
    let Distribution { p50: Some(p50), p90: Some(p90), p99: Some(p99), max: Some(max), .. } = *distribution else {
        return;
    };
    let bars = distribution.octaves.iter().map(|&(from, count)| (from, 2.0 * from, count as f64));
    let plot = Plot::new(title, Axis::log(unit), Axis::log("count")).with(Series::bars("", bars));
    let [p50, p90, p99, max] = [p50, p90, p99, max].map(number);
    page.plot(&plot, &format!("Median {p50}; 90% up to {p90}; 99% up to {p99}; largest {max}."));
}
