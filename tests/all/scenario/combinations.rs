//! Features drawn at random and used together: every exact engine, stopped and resumed anywhere, commits one history.

use super::*;
use crate::binary::{Folder, physics_of};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use std::collections::BTreeSet;
use warpball::{Collision, CollisionRule};

const OCTAHEDRON: &str = "v 1 0 0\nv -1 0 0\nv 0 1 0\nv 0 -1 0\nv 0 0 1\nv 0 0 -1\n\
                          f 1 3 5\nf 3 2 5\nf 2 4 5\nf 4 1 5\nf 3 1 6\nf 2 3 6\nf 4 2 6\nf 1 4 6\n";

/// A name, and the keys that switch it on.
type Feature = (&'static str, &'static str);

/// One of each group is drawn, or in the groups after the first two, as often none.
const GROUPS: &[&[Feature]] = &[
    &[("disks", "dim = 2; density = 0.2"), ("spheres", "dim = 3; density = 0.06")],
    &[("periodic", "boundary = 'periodic'"), ("walls", "boundary = 'wall'"), ("any boundary", "")],
    &[("swap", "collision = 'swap'"), ("random", "collision = 'random'"), ("own rule", "")],
    &[("restitution", "restitution = 0.8"), ("soft walls", "wall_restitution = 0.7")],
    &[("contact duration", "contact_duration = 0.05"), ("least parting", "least_parting = 0.4")],
    &[
        ("masses", "species = [{radius = 0.3, share = 3}, {radius = 0.6, mass = 9}]"),
        ("sizes", "species = [{polydispersity = 0.2}]"),
        ("a giant", "species = [{radius = 0.3}, {radius = 1.2, count = 1}]"),
    ],
    &[
        ("lattice", "start = 'lattice'"),
        ("crystal", "start = 'crystal'"),
        ("clusters", "start = 'clusters'; cloud = {volume = 0.3, share = 0.5, count = 1}"),
    ],
    &[("gravity", "gravity = 0.5")],
    &[("andersen", "thermostat = {rate = 0.5}"), ("rescaling", "thermostat = {every = 0.7, temperature = 2}")],
    &[("thermal walls", "wall_temperature.all = 2")],
    &[("friction", "friction = 0.3; tangential_restitution = 0.4"), ("rough walls", "wall_friction = 0.2")],
    &[("wells", "well = 1.3"), ("soft cores", "pair = [{core = 0.6, steps = [[0.9, 1], [1.2, -0.5]]}]")],
    &[("attractor", "attractor = {every = 0.45}")],
    &[
        ("obstacle", "obstacle = [{file = 'MESH', fit = 0.5, rotation = 20}]"),
        ("container", "obstacle = [{file = 'MESH', inside = true, restitution = 0.9}]"),
    ],
    &[(
        "decisions",
        "decision = [{time = 0.6, action = 'add', count = 3}, {time = 1.4, action = 'remove', ball = 2}, \
         {time = 1.4, action = 'kick', ball = 5, velocity = KICK}]",
    )],
    &[
        ("measurements", "warmup = 0.5; measure.quantities = ['tensor', 'species', 'speeds', 'rdf', 'msd', 'profile']"),
        ("no warm-up", "measure = {quantities = ['order', 'msd', 'vacf'], every = 0.1}"),
    ],
];

/// Pairs that are refused, and words of the refusal. docs/scenarios.md lists them.
const CLASHES: &[([&str; 2], &str)] = &[
    (["swap", "restitution"], "`restitution` below 1 needs `collision = elastic`"),
    (["random", "restitution"], "`restitution` below 1 needs `collision = elastic`"),
    (["own rule", "restitution"], "`restitution` below 1 needs `collision = elastic`"),
    (["swap", "friction"], "need `collision = elastic`"),
    (["random", "friction"], "need `collision = elastic`"),
    (["own rule", "friction"], "need `collision = elastic`"),
    (["swap", "masses"], "`collision = swap` needs equal masses"),
    (["periodic", "gravity"], "which is periodic"),
    (["periodic", "thermal walls"], "has no walls"),
];

/// It remembers, and draws random numbers.
struct Moody;

impl CollisionRule for Moody {
    fn collide(&self, collision: &mut Collision) {
        let turn = collision.random.uniform() < 0.5;
        for ball in &mut collision.balls {
            ball.data += u32::from(turn);
            if ball.data % 2 == 1 {
                ball.velocity = ball.velocity.map(|part| -part);
            }
        }
    }
}

struct Case {
    dice: Xoshiro256PlusPlus,
    folder: Folder,
    names: Vec<&'static str>,
    keys: String,
}

impl Case {
    fn draw(seed: u64) -> Case {
        let dice = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut case = Case { dice, folder: Folder::new(), names: Vec::new(), keys: String::new() };
        case.keys = format!("seed = {seed}; time = 3; balls = {}", 40 + case.below(60));
        for (index, group) in GROUPS.iter().enumerate() {
            if index < 2 || case.below(2) == 0 {
                let (name, keys) = group[case.below(group.len())];
                let is_crowded = name == "clusters" && case.has("a giant") && case.has("spheres");
                if is_crowded || (keys.contains("MESH") && case.has("clusters")) {
                    // So small a box has no room for both.
                    continue;
                }
                case.names.push(name);
                case.keys += &format!("; {keys}");
            }
        }
        case.folder.write("mesh.obj", OCTAHEDRON);
        let kick = if case.has("disks") { "[3, 1]" } else { "[3, 1, -2]" };
        case.keys = case.keys.replace("KICK", kick).replace("MESH", &case.folder.path("mesh.obj").to_string_lossy());
        case
    }

    fn below(&mut self, count: usize) -> usize {
        (self.dice.next_u64() % count as u64) as usize
    }

    fn has(&self, name: &str) -> bool {
        self.names.contains(&name)
    }

    fn with_rule(&self, keys: &str) -> Scenario {
        let mut scenario = scenario(keys);
        if self.has("own rule") {
            scenario.set_collision_rule(Moody);
        }
        scenario
    }

    fn hostile(&mut self) -> String {
        let (seed, sectors, balance) = (self.below(1 << 30), 2 + self.below(11), self.below(4) > 0);
        let rollback = ["ball", "ball", "sector"][self.below(3)];
        format!("hostile = {seed}, sectors = {sectors}, balance = {balance}, rollback = '{rollback}'")
    }

    /// Gives each engine in turn a stretch of the run, with a checkpoint between them. Returns the summary and the events.
    fn run(&mut self, engines: &[&str]) -> (serde_json::Value, String) {
        let (checkpoint, events) = (self.folder.path("c"), self.folder.path("events.csv"));
        let mut first = self.with_rule(&format!("{}; engine = {{{}}}", self.keys, engines[0]));
        first.output.checkpoint = (engines.len() > 1).then(|| checkpoint.clone());
        (first.output.events, first.output.force) = (Some(events), true);
        let mut run = Run::start(&first).unwrap_or_else(|error| panic!("{error}\n{}", self.keys));
        for engine in &engines[1..] {
            run.advance_to(run.time() + self.below(10) as f64 / 10.0).unwrap();
            run.stop().unwrap();
            run = Run::resume(&checkpoint, &self.with_rule(&format!("engine = {{{engine}}}"))).unwrap();
        }
        let summary = run.finish().unwrap_or_else(|error| panic!("{error}\n{}", self.keys));
        (serde_json::to_value(summary).unwrap(), self.folder.text("events.csv"))
    }
}

/// Says how many events were undone, unless the case is refused.
fn check(case: &mut Case) -> Option<u64> {
    let clashes: Vec<_> = CLASHES.iter().filter(|(pair, _)| pair.iter().all(|name| case.has(name))).collect();
    if !clashes.is_empty() {
        let message = refusal(&case.with_rule(&case.keys));
        assert!(clashes.iter().any(|(_, words)| message.contains(words)), "{message}\n{}", case.keys);
        return None;
    }
    let (reference, events) = case.run(&["kind = 'oracle'"]);
    assert!(reference["min_gap"].as_f64().unwrap() > -1e-10 && events.lines().count() > 20, "{}", case.keys);
    let cells = ["cells = 27", "cells = 'adaptive'", "cells = 'shells'"][case.below(3)];
    let is_plain = !["friction", "rough walls", "wells", "soft cores"].iter().any(|name| case.has(name));
    let cells = if is_plain { cells } else { "search = 'cells'" };
    let (hostile, again) = (case.hostile(), case.hostile());
    let relay = [&again, "kind = 'oracle'", "kind = 'warp', threads = 2, sectors = 4", "kind = 'serial'"];
    let mut undone = 0;
    for engines in [&["kind = 'serial'"][..], &[cells], &[&hostile], &relay] {
        let (summary, theirs) = case.run(engines);
        let differs = events.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs);
        assert_eq!((differs, theirs.len()), (None, events.len()), "{engines:?}\n{}", case.keys);
        assert_eq!(physics_of(&summary), physics_of(&reference), "{engines:?}\n{}", case.keys);
        undone += summary["warp"]["rolled_back"].as_u64().unwrap_or(0);
    }
    Some(undone)
}

/// `COMBINATIONS` in the environment asks for more of them.
#[test]
fn any_features_together_give_one_history_or_are_refused_by_name() {
    let seeds = std::env::var("COMBINATIONS").map_or(120, |count| count.parse().unwrap());
    let (mut ran, mut undone) = (BTreeSet::new(), 0);
    for seed in 0..seeds {
        let mut case = Case::draw(seed);
        if let Some(count) = check(&mut case) {
            ran.extend(case.names);
            undone += count;
        }
    }
    assert_eq!(ran.len(), GROUPS.concat().len(), "only these ran: {ran:?}");
    assert!(undone > 1000, "{undone}");
}
