//! `warpball contacts`: the intersecting triangles of two meshes, at one pose or along a path.

mod outcome;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use self::outcome::{AtPose, Outcome, Searched, Shape};
use super::print;
use super::progress::Console;
use crate::baselines::contacts::{Budget, Exact, Method, Pair, Pose, Sample, SwarmSettings, TreeKind};
use crate::error::refuse;
use crate::files::{Claim, Claims, paths};
use crate::scenario::{Seconds, values};
use crate::{Result, formats};

const EXAMPLES: &str = "\
Examples:
  warpball contacts housing.stl rotor.obj --pose 0,0,2.5 --output pairs.csv
  warpball contacts housing.stl rotor.obj --pose 0,0,0 --pose 0,0,0,0,0,360 --steps 360 --json
  warpball contacts housing.stl rotor.obj --budget 1e5";

const MAX_POSES: u64 = 1_000_000;
const MAX_PARTICLES: u64 = 100_000;
const SEARCH: &str = "Search within a budget";

/// A translation, and turns in degrees.
type Placing = [f64; 6];

#[derive(clap::Args)]
#[command(before_help = EXAMPLES)]
pub struct Args {
    /// The mesh that stays: OBJ, STL, VTK or .tri
    a: PathBuf,
    /// The mesh that is posed
    b: PathBuf,
    /// Turn B by RX, RY and RZ degrees about the x, y and z axes, in that order, and then move it. May be repeated
    #[arg(long, value_name = "X,Y,Z[,RX,RY,RZ]", value_parser = placing, allow_hyphen_values = true)]
    pose: Vec<Placing>,
    /// Go from each pose to the next in so many equal steps
    #[arg(long, value_name = "N", value_parser = positive)]
    steps: Option<u64>,
    /// The bounding volumes
    #[arg(long, default_value = "18-dop", ignore_case = true)]
    tree: TreeKind,
    /// Begin each pose's tests where the last pose's stopped
    #[arg(long, value_name = "on|off", default_value = "on", value_parser = clap::builder::BoolishValueParser::new(), action = clap::ArgAction::Set, hide_possible_values = true)]
    tracking: bool,
    /// Write the pairs as CSV
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Allow an existing output to be replaced
    #[arg(long)]
    force: bool,
    /// Print one JSON object, with every pair
    #[arg(long)]
    json: bool,
    /// Search each pose for so many evaluations (1e5) or so long (5ms), and report the share of pairs found
    #[arg(long, value_name = "N|D", value_parser = budget, help_heading = SEARCH)]
    budget: Option<Budget>,
    /// How to search [default: isapso]
    #[arg(long, requires = "budget", ignore_case = true, help_heading = SEARCH)]
    method: Option<Method>,
    /// The size of the swarm [default: 10]
    #[arg(long, value_name = "N", requires = "budget", value_parser = positive, help_heading = SEARCH)]
    particles: Option<u64>,
    /// Search only so many triangles of each mesh, drawn at random [default: all]
    #[arg(long, value_name = "N", requires = "budget", value_parser = positive, help_heading = SEARCH)]
    sample: Option<u64>,
    /// Of the sample and the search [default: 1]
    #[arg(long, value_name = "S", requires = "budget", value_parser = values::count, help_heading = SEARCH)]
    seed: Option<u64>,
}

fn placing(text: &str) -> Result<Placing, String> {
    let fields = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|field| !field.is_empty());
    let numbers: Option<Vec<f64>> = fields.map(|field| field.parse().ok().filter(|x: &f64| x.abs() <= 1e18)).collect();
    match numbers.as_deref() {
        Some(&[x, y, z]) => Ok([x, y, z, 0.0, 0.0, 0.0]),
        Some(&[x, y, z, rx, ry, rz]) => Ok([x, y, z, rx, ry, rz]),
        _ => Err("give X,Y,Z or X,Y,Z,RX,RY,RZ with angles in degrees, such as 0,0,1.5,90,0,0".into()),
    }
}

fn positive(text: &str) -> Result<u64, String> {
    values::count(text).ok().filter(|&count| count > 0).ok_or_else(|| "give a whole number of 1 or more".into())
}

fn budget(text: &str) -> Result<Budget, String> {
    let time = || Duration::try_from_secs_f64(text.parse::<Seconds>().ok()?.0).ok().filter(|_| text.ends_with('s'));
    let budget = positive(text).ok().map(Budget::Evaluations).or_else(|| time().map(Budget::Time));
    budget.ok_or_else(|| "give a number of evaluations, such as 1e5, or a time, such as 5ms or 2s".into())
}

impl Args {
    fn path(&self) -> Result<Vec<Placing>> {
        if self.steps.is_some() && self.pose.len() < 2 {
            refuse!("--steps needs a path; give --pose at least twice");
        }
        let steps = self.steps.unwrap_or(1);
        if steps.saturating_mul(self.pose.len().saturating_sub(1) as u64) > MAX_POSES {
            refuse!("a path may have {MAX_POSES} steps at most; lower --steps");
        }
        let between = |ends: &[Placing], step: u64| {
            std::array::from_fn(|i| ends[0][i] + (ends[1][i] - ends[0][i]) * step as f64 / steps as f64)
        };
        let stages = self.pose.windows(2).flat_map(|ends| (0..steps).map(move |step| between(ends, step)));
        Ok(stages.chain([self.pose.last().copied().unwrap_or_default()]).collect())
    }

    fn search(&self) -> Result<SwarmSettings> {
        let method = self.method.unwrap_or(Method::Isapso);
        match self.particles {
            Some(count) if count > MAX_PARTICLES => {
                refuse!("--particles may be {MAX_PARTICLES} at most; 10 to 30 do best")
            }
            Some(_) if method == Method::Random => refuse!("--method random has no swarm; leave out --particles"),
            count => Ok(SwarmSettings { method, particles: count.map_or(SwarmSettings::PARTICLES, |it| it as usize) }),
        }
    }
}

pub fn contacts(args: &Args) -> Result<()> {
    let (path, swarm, seed) = (args.path()?, args.search()?, args.seed.unwrap_or(1));
    let output = args.output.clone().map(paths::output);
    if args.json && output.as_deref().is_some_and(print::is_stdout) {
        refuse!("--json and --output cannot both go to stdout; leave one out");
    }
    let claim = output.as_deref().map(|path| Claim::new("--output", path, args.force));
    let claims = Claims::of(claim.as_slice(), &[&args.a, &args.b])?;
    let (mut console, mut notes) = (Console::new(false), Vec::new());
    let (a, a_numbers) = formats::mesh::read_numbered(&args.a, &mut notes)?;
    let (b, b_numbers) = formats::mesh::read_numbered(&args.b, &mut notes)?;
    notes.dedup();
    console.notes(notes);
    // The halves of a triangle that was cut in mending have one number.
    let as_in_files = |pairs: Vec<Pair>| {
        let mut pairs: Vec<_> = pairs.iter().map(|&[i, j]| [a_numbers[i as usize], b_numbers[j as usize]]).collect();
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    };

    let (mut exact, build_seconds) = timed(|| Exact::new(args.tree, &a, &b, args.tracking));
    let most = args.sample.and_then(|most| most.try_into().ok()).unwrap_or(usize::MAX);
    let search = args.budget.map(|budget| (Sample::new(&a, &b, most, seed), budget));
    let mut poses = Vec::new();
    for &placing @ [x, y, z, rx, ry, rz] in &path {
        console.progress("poses", poses.len() as f64 / path.len() as f64, || format!("pose {}", poses.len()));
        let pose = Pose::new([x, y, z], [rx, ry, rz]);
        let ((pairs, cost), tree_seconds) = timed(|| exact.pairs(&pose));
        let pairs = as_in_files(pairs);
        let mut at = AtPose { pose: placing, intersecting: pairs.len(), cost, tree_seconds, search: None, pairs };
        if let Some((sample, budget)) = &search {
            let (found, seconds) = timed(|| sample.search(&pose, swarm, *budget, seed));
            at.pairs = as_in_files(found.pairs.iter().map(|&(pair, _)| pair).collect());
            at.search = Some(Searched::new(&at, &found, sample, seconds));
        }
        poses.push(at);
    }
    console.clear();

    let outcome = Outcome {
        a: Shape::of(&a),
        b: Shape::of(&b),
        tree: args.tree.name(),
        tracking: args.tracking,
        method: args.budget.map(|_| swarm.method),
        build_seconds,
        poses,
        version: env!("CARGO_PKG_VERSION"),
    };
    if let Some(output) = &output {
        claims.write(output, |out| outcome.write_csv(out))?;
        if print::is_stdout(output) {
            return Ok(());
        }
    }
    print::result(&if args.json { print::json(&outcome)? } else { outcome.text() })
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let began = Instant::now();
    (work(), began.elapsed().as_secs_f64())
}
