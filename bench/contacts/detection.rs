//! How many of the intersecting pairs a search finds: by the size of its sample, of its swarm, and by its method.

use warpball::contacts::{Budget, Exact, Found, Mesh, Method, Pair, Pose, Sample, SwarmSettings, TreeKind};

use crate::{heading, interleaved, mean, median, pose_at, ring, timed};

const SEEDS: u64 = 5;
const ISAPSO: SwarmSettings = SwarmSettings { method: Method::Isapso, particles: SwarmSettings::PARTICLES };

struct Scene {
    ring: Mesh,
    pose: Pose,
    pairs: Vec<Pair>,
}

struct Trial {
    found: Found,
    /// The intersecting pairs of which the sample holds both triangles.
    held: usize,
    milliseconds: f64,
}

impl Scene {
    fn new() -> Scene {
        let (ring, pose) = (ring(10_000), pose_at(0.0));
        let (pairs, _) = Exact::new(TreeKind::Obb, &ring, &ring, false).pairs(&pose);
        println!("\n{} triangles in each mesh, {} intersecting pairs", ring.triangles.len(), pairs.len());
        Scene { ring, pose, pairs }
    }

    fn trials(&self, sample: usize, swarm: SwarmSettings, budget: u64) -> Vec<Trial> {
        let trial = |seed| {
            let sample = Sample::new(&self.ring, &self.ring, sample, seed);
            let (found, milliseconds) = timed(|| sample.search(&self.pose, swarm, Budget::Evaluations(budget), seed));
            assert!(found.pairs.iter().all(|(pair, _)| self.pairs.contains(pair)), "a pair is false");
            Trial { found, held: self.pairs.iter().filter(|&&pair| sample.holds(pair)).count(), milliseconds }
        };
        (1..=SEEDS).map(trial).collect()
    }

    /// The mean share of all pairs that was found within each budget.
    fn shares(&self, trials: &[Trial], budgets: &[u64]) -> String {
        let share = |&budget: &u64| {
            let found = trials.iter().map(|trial| trial.found.pairs.partition_point(|pair| pair.1 <= budget) as f64);
            format!("{:.1}%", 100.0 * mean(found) / self.pairs.len() as f64)
        };
        budgets.iter().map(share).collect::<Vec<_>>().join(" | ")
    }
}

impl Trial {
    /// Evaluations cost alike, so the time until one is in proportion to its number.
    fn milliseconds_to(&self, share: f64) -> f64 {
        let last = self.found.pairs.get(((share * self.held as f64).ceil() as usize).max(1) - 1);
        last.map_or(f64::INFINITY, |pair| self.milliseconds * pair.1 as f64 / self.found.evaluations as f64)
    }
}

pub fn by_sample() {
    const BUDGET: u64 = 5_000_000;
    let scene = Scene::new();
    heading("sample | ms to 10% of its pairs | 50% | 70% | 90% | share of all pairs: in the sample | found");
    for sample in [1000, 4000, 7000, 9000] {
        let trials = scene.trials(sample, ISAPSO, BUDGET);
        let times = [0.1, 0.5, 0.7, 0.9].map(|share| median(trials.iter().map(|trial| trial.milliseconds_to(share))));
        let times = times.map(|ms| if ms.is_finite() { format!("{ms:.1}") } else { "never".into() }).join(" | ");
        let held = 100.0 * mean(trials.iter().map(|trial| trial.held as f64)) / scene.pairs.len() as f64;
        println!("| {sample} | {times} | {held:.1}% | {} |", scene.shares(&trials, &[BUDGET]));
    }
}

pub fn by_swarm_size() {
    let scene = Scene::new();
    heading("particles | share after 1e4 evaluations | 1e5 | 1e6");
    for particles in [2, 5, 10, 20, 30, 50, 70, 100] {
        let trials = scene.trials(usize::MAX, SwarmSettings { particles, ..ISAPSO }, 1_000_000);
        println!("| {particles} | {} |", scene.shares(&trials, &[10_000, 100_000, 1_000_000]));
    }
}

pub fn by_method() {
    const BUDGETS: [u64; 4] = [10_000, 100_000, 1_000_000, 10_000_000];
    let scene = Scene::new();
    heading("method | share after 1e4 evaluations | 1e5 | 1e6 | 1e7 | ms for 1e6");
    for method in [Method::Isapso, Method::Sapso, Method::Pso, Method::Random] {
        let trials = scene.trials(usize::MAX, SwarmSettings { method, ..ISAPSO }, BUDGETS[3]);
        let name = if method == Method::Random { "random".into() } else { format!("{method:?}").to_uppercase() };
        let milliseconds = median(trials.iter().map(|trial| trial.milliseconds)) / 10.0;
        println!("| {name} | {} | {milliseconds:.0} |", scene.shares(&trials, &BUDGETS));
    }
    let build = || Exact::new(TreeKind::Dop6, &scene.ring, &scene.ring, false);
    let mut exact = build();
    let times = interleaved(3, |case| match case {
        0 => timed(|| Sample::new(&scene.ring, &scene.ring, usize::MAX, 1)).1,
        1 => timed(build).1,
        _ => timed(|| exact.pairs(&scene.pose)).1,
    });
    let cost = exact.pairs(&scene.pose).1;
    println!(
        "\nA search first orders the triangles, in {:.1} ms. The 6-dop trees take {:.1} ms to build,",
        times[0], times[1]
    );
    println!("and find all pairs in {:.2} ms and {} tests.", times[2], cost.volume_tests + cost.triangle_tests);
}
