//! `warpball sweep`.

use super::progress::{Console, say};
use super::signals::Signals;
use super::{Status, print};
use crate::Result;
use crate::error::refuse;
use crate::sweep::{self, Batch, Case, Status as Run, Store, Study, Table};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

#[derive(clap::Args)]
#[command(after_help = super::STATUSES, before_help = "Examples:
  warpball sweep study.toml
  warpball sweep study.toml --row $SLURM_ARRAY_TASK_ID
  warpball sweep study.toml --collect")]
pub struct Args {
    /// The study: a [base] scenario, with a [grid] of values or a [[row]] for each run
    #[arg(value_name = "STUDY.toml")]
    study: PathBuf,
    /// The folder for results.csv and report.html. A sweep into it goes on where the last stopped [default: STUDY.results]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Runs side by side [default: as many as fill the cores; 1 for a timed study]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// Run only this row, counted from 0, store its result and print it as CSV
    #[arg(long, value_name = "I", group = "mode")]
    row: Option<usize>,
    /// Run nothing, and make the table and the page from the stored results
    #[arg(long, group = "mode")]
    collect: bool,
    /// Run nothing, and print each row's number and settings
    #[arg(long, group = "mode")]
    list: bool,
    /// Discard the stored results of these runs, and run them again
    #[arg(long, conflicts_with_all = ["collect", "list"])]
    force: bool,
    /// Show no progress
    #[arg(long, short)]
    quiet: bool,
}

pub fn sweep(args: Args) -> Result<Status> {
    let study = Study::read(&args.study)?;
    if args.list {
        let lines: String = study.cases.iter().map(|case| describe(case) + "\n").collect();
        return print::result(&lines).map(|()| Status::Done);
    }
    let cases = choose(&args, &study)?;
    let default = || Path::new(args.study.file_name().unwrap_or_default()).with_extension("results");
    let folder = args.output.clone().unwrap_or_else(default);
    let store = Store::open(&folder)?;
    let _lock = (!args.collect).then(|| store.lock(args.row.map(|_| &cases[0]))).transpose()?;
    run_missing(&args, &study, &store, cases)?;

    if args.row.is_some() {
        let table = Table::of(&study, cases, &store);
        return print::result(&table.csv()).map(|()| status(&table));
    }
    let table = store.write_table(&study)?;
    let (fits, faults) = store.write_analysis(&study, &table)?;
    let [done, failed, pending] = [Run::Done, Run::Failed, Run::Pending].map(|status| table.count(status));
    let files = ["results.csv", "report.html"].map(|name| print::shell_word(&folder.join(name))).join(" and ");
    print::result(&format!("{done} runs done, {failed} failed, {pending} pending: see {files}\n{fits}"))?;
    if status(&table) == Status::Done && !faults.is_empty() {
        let remedy = "The runs are stored, so correct the study and sweep again";
        refuse!("{}: {}. {remedy}", args.study.display(), faults.join("; "));
    }
    if pending > 0 {
        say("note: sweep again to run what is pending\n");
    } else {
        faults.iter().for_each(|fault| say(&format!("warning: {fault}\n")));
    }
    Ok(status(&table))
}

/// The runs that this command is about.
fn choose<'a>(args: &Args, study: &'a Study) -> Result<&'a [Case]> {
    if let Some(jobs @ 2..) = args.jobs.filter(|_| study.timed) {
        refuse!("--jobs is {jobs}, and a timed study runs one at a time: leave it out");
    }
    let last = study.cases.len() - 1;
    match args.row {
        Some(row) if row > last => refuse!("--row is {row}, and the study has rows 0 to {last}"),
        Some(row) => Ok(&study.cases[row..=row]),
        None => Ok(if args.collect { &[] } else { &study.cases }),
    }
}

fn run_missing(args: &Args, study: &Study, store: &Store, cases: &[Case]) -> Result<()> {
    if args.force {
        cases.iter().try_for_each(|case| store.forget(case))?;
    }
    let missing: Vec<_> = cases.iter().filter(|case| store.load(case).status != Run::Done).collect();
    let (signals, mut console) = (Signals::catch()?, Console::new(args.quiet));
    // Each result is stored as it comes, so only a run with a checkpoint is worth waiting for.
    if missing.iter().any(|case| case.scenario.output.checkpoint.is_some()) {
        signals.defer();
    }
    let (total, mut done) = (cases.len(), cases.len() - missing.len());
    if done > 0 {
        console.notes([format!("{done} of {total} runs are stored already; --force repeats them")]);
    }
    let (stopped, jobs) = (|| signals.received().is_some(), args.jobs.map(usize::from));
    let (mut told, mut refresh) = (FxHashSet::default(), Instant::now());
    sweep::run(&Batch { study, store, cases: missing, jobs, stopped: &stopped }, |case, notes, error| {
        let fresh = notes.into_iter().filter(|note| told.insert(note.clone()));
        console.notes(fresh.map(|note| format!("row {}: {note}", case.row)));
        if let Some(error) = error {
            console.clear();
            say(&format!("error: row {}: {error}\n", describe(case)));
        }
        done += 1;
        console.progress("sweeping", done as f64 / total as f64, || format!("{done} of {total} runs"));
        // The table is kept fresh for those who watch, at a twentieth of the time or less.
        if args.row.is_none() && Instant::now() >= refresh {
            let began = Instant::now();
            store.write_table(study)?;
            refresh = Instant::now() + (20 * began.elapsed()).max(Duration::from_secs(1));
        }
        Ok(())
    })?;
    signals.defer();
    Ok(())
}

fn describe(case: &Case) -> String {
    let settings = case.settings.iter().filter(|(key, _)| key != "seed").map(|(key, value)| format!("{key}={value} "));
    format!("{} {}seed={}", case.row, settings.collect::<String>(), case.scenario.seed())
}

fn status(table: &Table) -> Status {
    match (table.count(Run::Pending), table.count(Run::Failed)) {
        (0, 0) => Status::Done,
        (0, _) => Status::Failed,
        _ => Status::StoppedEarly,
    }
}
