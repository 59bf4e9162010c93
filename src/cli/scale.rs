//! `warpball scale`: strong and weak scaling on this machine.

use super::flags::{PrintFlags, ScenarioFlags};
use super::progress::Console;
use super::signals::Signals;
use super::{Status, print};
use crate::digits::{abridged, figure};
use crate::error::refuse;
use crate::files::{Claim, Claims, Staged};
use crate::report::{Axis, Page, Plot, Series, Workload, diagnose};
use crate::scenario::{EngineName, Output};
use crate::warp::available_threads;
use crate::{Error, Result, Run, Scenario, Summary};
use serde::Serialize;
use std::path::PathBuf;

const USUAL_BALLS: u64 = 1_000_000;
const USUAL_TIME: f64 = 2.0;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, args_override_self = true, after_help = super::STATUSES, before_help = "Examples:
  warpball scale
  warpball scale --balls 4e6 --balls-each 1e5 --pin --report node.html
  warpball scale scenario.toml --time 1 --threads 16

--threads is the most threads. By default there are 1e6 balls, and each run lasts to time 2.")]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioFlags,
    /// The balls for each thread, for weak scaling
    #[arg(long, value_name = "N", default_value = "1e5", value_parser = crate::scenario::values::count, help_heading = "Scaling")]
    balls_each: u64,
    /// The runs on each number of threads, whose median counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..=100), help_heading = "Scaling")]
    repeats: u16,
    #[command(flatten)]
    print: PrintFlags,
    /// The page of results
    #[arg(long, value_name = "FILE.html", default_value = "scaling.html")]
    report: PathBuf,
    /// Allow an existing page to be replaced
    #[arg(long)]
    force: bool,
}

/// The median run on one number of threads.
#[derive(Serialize)]
struct Row {
    threads: usize,
    balls: usize,
    sectors: usize,
    collisions_per_second: f64,
    speed_up: f64,
    parallel_efficiency: f64,
    committed_share: Option<f64>,
    waiting_share: f64,
    diagnosis: String,
}

#[derive(Serialize)]
struct Scaling {
    strong: Vec<Row>,
    /// Empty if the scenario fixes its number of balls.
    weak: Vec<Row>,
    digest: String,
    best_threads: usize,
    verdict: String,
}

pub fn scale(args: Args) -> Result<Status> {
    let (input, mut scenario) = (args.scenario.input.clone(), args.scenario.scenario(Output::default())?);
    if scenario.engine.name() != EngineName::Warp {
        refuse!("only Time Warp has threads to compare: leave out «engine.kind» and «engine.cells»");
    }
    let has_own_count = scenario.input.is_some() || scenario.has_bodies() || scenario.lengths.is_some();
    let has_own_count = has_own_count || scenario.species.iter().any(|kind| kind.count.is_some());
    scenario.balls = scenario.balls.or((!has_own_count).then_some(USUAL_BALLS));
    scenario.time = scenario.time.or(scenario.stage.is_empty().then_some(USUAL_TIME));
    scenario.output = Output::default();
    scenario.check_settings()?;
    let inputs: Vec<_> = input.iter().chain(&scenario.input).map(PathBuf::as_path).collect();
    let claims = Claims::of(&[Claim::new("--report", &args.report, args.force)], &inputs)?;
    let (_signals, mut console) = (Signals::catch()?, Console::new(args.print.quiet));

    let most = scenario.engine.threads.unwrap_or_else(available_threads);
    let counts: Vec<usize> = (0..).map(|power| 1 << power).take_while(|&count| count < most).chain([most]).collect();
    let mut measure = |name: &str, balls: &dyn Fn(usize) -> Option<u64>| {
        let mut runs = vec![Vec::new(); counts.len()];
        // The counts take turns, so that a change in the machine's speed falls on all alike.
        let total = counts.len() * usize::from(args.repeats);
        for (done, (place, &threads)) in counts.iter().enumerate().cycle().take(total).enumerate() {
            console.progress(name, done as f64 / total as f64, || format!("{name} scaling, {threads} threads"));
            let mut scenario = Scenario { balls: balls(threads), ..scenario.clone() };
            scenario.engine.threads = Some(threads);
            runs[place].push(Run::start(&scenario)?.finish()?);
        }
        Ok::<_, Error>(runs)
    };
    let strong = measure("strong", &|_| scenario.balls)?;
    let first = strong[0][0].clone();
    if first.collisions == 0 {
        refuse!("nothing collided, so there is no rate to compare: raise «time»");
    }
    if let Some(other) = strong.iter().flatten().find(|run| run.digest != first.digest) {
        let (threads, digests) = (other.scenario.engine.threads.unwrap_or(1), [&other.digest, &first.digest]);
        return Err(Error::Failed(format!(
            "{threads} threads gave the digest {}, and one gave {}. `warpball verify` names the first event that differs",
            digests[0], digests[1]
        )));
    }
    let each = |threads: usize| Some(args.balls_each.saturating_mul(threads as u64));
    let weak = if has_own_count { Vec::new() } else { rows(&counts, measure("weak", &each)?) };
    console.notes(has_own_count.then(|| "the scenario fixes its balls or its box, so there is no weak scaling".into()));
    console.clear();

    let strong = rows(&counts, strong);
    let (best_threads, verdict) = judge(&strong);
    let scaling = Scaling { strong, weak, digest: first.digest.clone(), best_threads, verdict };
    let html = page(&scaling, &first).html();
    claims.commit(Staged::text(&args.report, |out| out.write_all(html.as_bytes()))?)?;
    let text = if args.print.json { print::json(&scaling)? } else { text(&scaling, &args.report) };
    print::result(&text).map(|()| Status::Done)
}

fn rows(counts: &[usize], runs: Vec<Vec<Summary>>) -> Vec<Row> {
    let rate = |run: &Summary| run.collisions_per_second.unwrap_or(0.0);
    let median = |mut runs: Vec<Summary>| {
        runs.sort_by(|a, b| rate(a).total_cmp(&rate(b)));
        runs.swap_remove(runs.len() / 2)
    };
    let medians: Vec<Summary> = runs.into_iter().map(median).collect();
    let row = |(&threads, run): (&usize, &Summary)| {
        let (profile, speed_up) = (run.warp.as_ref()?, rate(run) / rate(&medians[0]));
        Some(Row {
            threads,
            balls: run.bodies.as_ref().map_or(run.balls, |bodies| bodies.count),
            sectors: profile.sectors,
            collisions_per_second: rate(run),
            speed_up,
            parallel_efficiency: speed_up / threads as f64,
            committed_share: profile.total.efficiency,
            waiting_share: profile.seconds.waiting / profile.seconds.total(),
            diagnosis: diagnose(profile, Workload::of(&run.scenario)),
        })
    };
    counts.iter().zip(&medians).filter_map(row).collect()
}

/// The best number of threads, and what keeps more from being better.
fn judge(strong: &[Row]) -> (usize, String) {
    let place = (0..strong.len()).max_by(|&a, &b| strong[a].speed_up.total_cmp(&strong[b].speed_up)).unwrap_or(0);
    let Row { threads, speed_up, ref diagnosis, .. } = strong[place];
    let limit = match strong.get(place + 1) {
        Some(next) => format!("On {} it is {:.2}. {}", next.threads, next.speed_up, next.diagnosis),
        None if threads < available_threads() => format!("No more were tried. {diagnosis}"),
        None => format!("This job has no more cores. {diagnosis}"),
    };
    (threads, format!("The best number of threads is {threads}, with a speed-up of {speed_up:.2}. {limit}"))
}

const HEADINGS: [&str; 7] = ["threads", "balls", "sectors", "collisions/s", "speed-up", "committed", "waiting"];

impl Row {
    fn cells(&self) -> [String; 7] {
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        let [threads, balls, sectors] = [self.threads, self.balls, self.sectors].map(|count| count.to_string());
        let (rate, committed) = (abridged(self.collisions_per_second), self.committed_share.map(percent));
        let speed_up = format!("{:.2}", self.speed_up);
        [threads, balls, sectors, rate, speed_up, committed.unwrap_or_default(), percent(self.waiting_share)]
    }
}

impl Scaling {
    fn kinds(&self) -> impl Iterator<Item = (&'static str, &[Row])> {
        [("Strong scaling", &self.strong[..]), ("Weak scaling", &self.weak)].into_iter().filter(|it| !it.1.is_empty())
    }
}

fn text(scaling: &Scaling, report: &std::path::Path) -> String {
    let line = |cells: [String; 7]| cells.map(|cell| format!("{cell:>13}")).concat() + "\n";
    let table = |(name, rows): (&str, &[Row])| {
        format!("{name}\n{}", line(HEADINGS.map(String::from)))
            + &rows.iter().map(Row::cells).map(line).collect::<String>()
    };
    let (tables, Scaling { digest, verdict, .. }) = (scaling.kinds().map(table).collect::<String>(), scaling);
    format!("{tables}Every strong run gave the digest {digest}.\n{verdict}\nSee {}\n", print::shell_word(report))
}

fn page(scaling: &Scaling, first: &Summary) -> Page {
    let mut page = Page::new("warpball scale");
    page.callout(&scaling.verdict).provenance(first.provenance());
    page.paragraph(&format!(
        "Each row is the median of runs to time {}. Strong scaling runs the same balls, and every run of it gave the digest \
         `{}`. Weak scaling gives each thread the same number of balls.",
        figure(first.time),
        scaling.digest
    ));
    let curve = |(name, rows): (&str, &[Row])| {
        Series::points(name, rows.iter().map(|row| (row.threads as f64, row.speed_up))).joined()
    };
    let ideal = Series::dashed("ideal", scaling.strong.iter().map(|row| (row.threads as f64, row.threads as f64)));
    let plot = Plot::new("Measured scaling", Axis::log("threads"), Axis::log("speed-up"));
    page.plot(
        &scaling.kinds().map(curve).fold(plot, Plot::with).with(ideal),
        "Collisions a second, over one thread's.",
    );
    for (name, rows) in scaling.kinds() {
        page.heading(name).table(&HEADINGS, rows.iter().map(Row::cells));
        rows.iter().skip(1).for_each(|row| _ = page.paragraph(&format!("{} threads: {}", row.threads, row.diagnosis)));
    }
    page
}
