//! `warpball compare`: two summaries side by side.

use super::print;
use crate::digits::number;
use crate::error::refuse;
use crate::{Error, Result};
use encoding_rs_io::DecodeReaderBytes;
use serde::Serialize;
use serde_json::{Map, Value};
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(before_help = "Example:
  warpball run --balls 100000 --sectors 64 --json > a.json
  warpball run --balls 100000 --json > b.json
  warpball compare a.json b.json")]
pub struct Args {
    /// What `run`, `resume` or `phold` printed with --json
    #[arg(value_name = "A.json")]
    a: PathBuf,
    /// The run to hold against it
    #[arg(value_name = "B.json")]
    b: PathBuf,
    /// Print the comparison as one JSON object
    #[arg(long)]
    json: bool,
}

const MOST_BYTES: u64 = 256 << 20;
/// The keys of a summary that are compared, if either has them.
const FIGURES: &str = "collisions committed run_seconds collisions_per_second events_per_second peak_memory_bytes \
    warp.ranks warp.threads warp.sectors warp.efficiency warp.steps warp.duplicated_steps warp.messages warp.stragglers \
    warp.anti_messages warp.states_undone warp.rollback_depth.mean warp.gvt_rounds warp.window.mean warp.imbalance \
    warp.peak_history_bytes critical_path.parallelism";
/// Those of PHOLD, which has no scenario.
const PHOLD: [&str; 8] = ["processes", "population", "remote", "lookahead", "mean", "time", "seed", "engine"];

/// A summary, by the dotted names of its values.
struct Flat(Map<String, Value>);

#[derive(Serialize)]
struct Row {
    key: String,
    a: Value,
    b: Value,
    /// `b` over `a`.
    ratio: Option<f64>,
}

#[derive(Serialize)]
struct Comparison {
    same_trajectory: bool,
    /// The rate of events of `b` over that of `a`.
    speed_ratio: Option<f64>,
    /// Those that differ.
    settings: Vec<Row>,
    figures: Vec<Row>,
    /// The workers' time for each committed event, by purpose.
    nanoseconds_per_event: Vec<Row>,
    /// The measured means.
    estimates: Vec<Row>,
    verdict: String,
}

impl Flat {
    fn read(path: &Path) -> Result<Flat> {
        let (mut flat, name) = (Flat(Map::new()), path.display());
        let file = File::open(path).map_err(|error| Error::setting(format!("cannot read {name}: {error}")))?;
        match serde_json::from_reader(BufReader::new(DecodeReaderBytes::new(file).take(MOST_BYTES))) {
            Ok(summary) => flat.add(String::new(), summary),
            Err(error) => {
                refuse!("{name} is not one JSON object of up to 256 MiB: {error}. Save what one run prints with --json")
            }
        }
        if flat.fingerprint().is_none() || flat.number("run_seconds").is_none() {
            refuse!("{name} is not the summary of a run: save what `run`, `resume` or `phold` prints with --json");
        }
        Ok(flat)
    }

    fn add(&mut self, key: String, value: Value) {
        match value {
            Value::Object(parts) => {
                parts.into_iter().for_each(|(part, value)| self.add(crate::keys::join(&key, &part), value))
            }
            Value::Null => {}
            value => _ = self.0.insert(key, value),
        }
    }

    fn get(&self, key: &str) -> Value {
        self.0.get(key).cloned().unwrap_or_default()
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.0.get(key)?.as_f64()
    }

    fn fingerprint(&self) -> Option<&Value> {
        self.0.get("digest").or(self.0.get("checksum"))
    }

    fn is_setting(&self, key: &str) -> bool {
        key == "version" || key.starts_with("scenario.") || (self.0.contains_key("checksum") && PHOLD.contains(&key))
    }
}

fn row(key: &str, [a, b]: [Value; 2]) -> Option<Row> {
    let ratio = a.as_f64().zip(b.as_f64()).map(|(a, b)| b / a).filter(|ratio| ratio.is_finite());
    (!a.is_null() || !b.is_null()).then(|| Row { key: key.into(), a, b, ratio })
}

fn side_by_side(runs: [&Flat; 2]) -> Comparison {
    let keys = || runs[0].0.keys().chain(runs[1].0.keys().filter(|key| !runs[0].0.contains_key(*key)));
    let both = |key: &str| runs.map(|run| run.get(key));
    let settings = keys().filter(|key| runs.iter().any(|run| run.is_setting(key)));
    let settings =
        settings.filter_map(|key| row(key.trim_start_matches("scenario."), both(key))).filter(|row| row.a != row.b);
    let spent = |key: &String| {
        let each = |run: &Flat| Some(1e9 * run.number(key)? / run.number("warp.committed")?);
        row(key.strip_prefix("warp.seconds.")?, runs.map(|run| each(run).into()))
    };
    let nanoseconds_per_event: Vec<_> = keys().filter_map(spent).collect();
    let rate = |run: &Flat| run.number("collisions_per_second").or(run.number("events_per_second"));
    let speed_ratio = row("", runs.map(|run| rate(run).into())).and_then(|row| row.ratio);
    let same_trajectory = runs[0].fingerprint() == runs[1].fingerprint();

    let changes = nanoseconds_per_event.iter().filter_map(|row| Some((&row.key, row.b.as_f64()? - row.a.as_f64()?)));
    let sentences = [
        Some(format!("The runs ended in {}.", if same_trajectory { "the same state" } else { "different states" })),
        speed_ratio.map(|ratio| format!("B is {ratio:.2} times as fast as A.")),
        changes.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).filter(|most| most.1 != 0.0).map(|(part, change)| {
            let way = if change < 0.0 { "less" } else { "more" };
            format!("The largest change is in `{part}`: {} ns {way} for each event.", number(change.abs()))
        }),
    ];
    Comparison {
        same_trajectory,
        speed_ratio,
        settings: settings.collect(),
        figures: FIGURES.split_whitespace().filter_map(|key| row(key, both(key))).collect(),
        estimates: keys().filter_map(|key| row(key.strip_suffix(".value")?, both(key))).collect(),
        verdict: sentences.into_iter().flatten().collect::<Vec<_>>().join(" "),
        nanoseconds_per_event,
    }
}

fn text(comparison: &Comparison) -> String {
    let cell = |value: &Value| match value {
        Value::Null => "-".to_owned(),
        Value::Number(it) if it.is_f64() => number(it.as_f64().unwrap_or_default()),
        other => other.to_string(),
    };
    let tables = [
        ("settings that differ", &comparison.settings),
        ("figures", &comparison.figures),
        ("ns for each event", &comparison.nanoseconds_per_event),
        ("means", &comparison.estimates),
    ];
    let width = tables.iter().flat_map(|(_, rows)| *rows).map(|row| row.key.len() + 2).fold(22, usize::max);
    let line = |key: &str, [a, b, ratio]: [String; 3]| {
        format!("{key:<width$} {a:>13} {b:>13} {ratio:>9}").trim_end().to_owned() + "\n"
    };
    let mut text = String::new();
    for (title, rows) in tables.into_iter().filter(|(_, rows)| !rows.is_empty()) {
        text += &line(title, ["A", "B", "B / A"].map(String::from));
        for Row { key, a, b, ratio } in rows {
            text +=
                &line(&format!("  {key}"), [cell(a), cell(b), ratio.map(|it| format!("{it:.2}")).unwrap_or_default()]);
        }
        text += "\n";
    }
    text + &comparison.verdict + "\n"
}

pub fn compare(args: &Args) -> Result<()> {
    let comparison = side_by_side([&Flat::read(&args.a)?, &Flat::read(&args.b)?]);
    print::result(&if args.json { print::json(&comparison)? } else { text(&comparison) })
}
