//! Rigid bodies drawn at random, with decisions: every engine, layout and window commits one history, in bounded work.

use crate::binary::Folder;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

const WEDGE: &str = "v 0 0 0\nv 3 0 0\nv 0 2 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";
const SHAPES: [&str; 5] = [
    "shape = 'sphere'",
    "shape = 'cube'\nsize = 1.5",
    "shape = 'box'\nsize = [0.8, 0.1, 1.3]",
    "shape = 'triangle'\nsize = 1.4",
    "mesh = 'wedge.obj'\nsize = 1.2",
];
const DECISIONS: [&str; 4] = [
    "action = 'add'\nshape = 'cube'",
    "action = 'remove'\nbody = 3",
    "action = 'kick'\nbody = 1\nvelocity = [20, -3, 1]",
    "action = 'kick'\nposition = [2, 2, 2]\nwithin = 3\nvelocity = [0, 2, 0]",
];

/// `COMBINATIONS` in the environment asks for more of them.
#[test]
fn any_bodies_together_give_one_history_on_any_layout_and_through_a_restart() {
    let (seeds, mut undone) = (std::env::var("COMBINATIONS").map_or(10, |count| count.parse().unwrap()), 0);
    for seed in 0..seeds {
        let (folder, mut dice) = (Folder::new(), Xoshiro256PlusPlus::seed_from_u64(seed));
        let mut pick = |choices: &[&'static str]| choices[dice.next_u64() as usize % choices.len()];
        let mut keys = format!("seed = {seed}\ntime = 0.75\nmeasure.every = 0.125\n");
        for kind in 0..3 {
            let (shape, count, mass) = (pick(&SHAPES), pick(&["5", "20", "40"]), pick(&["0.05", "1", "20"]));
            keys += &format!("[[body]]\nname = 'k{kind}'\n{shape}\ncount = {count}\nmass = {mass}\n");
        }
        keys += &format!("[[decision]]\ntime = {}\n{}\n", pick(&["0", "0.3", "0.5"]), pick(&DECISIONS));
        folder.write("s.toml", &keys);
        folder.write("wedge.obj", WEDGE);

        let mut layout = || {
            format!("--sectors {} {}", pick(&["2", "7", "27"]), pick(&["", "--window 100", "--history-memory 64kB"]))
        };
        let (threaded, hostile) =
            (format!("--threads 2 {}", layout()), format!("--set engine.hostile={seed} {}", layout()));
        folder.json(&format!("run s.toml --time 0.4 --checkpoint c --events resumed.csv --threads 1 {}", layout()));
        let [truth, others @ ..] = [
            ("run s.toml --engine oracle --events oracle.csv".to_owned(), "oracle.csv"),
            (format!("run s.toml {threaded} --events threads.csv"), "threads.csv"),
            (format!("run s.toml {hostile} --events hostile.csv"), "hostile.csv"),
            ("resume c --time 0.75 --engine serial".to_owned(), "resumed.csv"),
        ]
        .map(|(line, events)| {
            let summary = folder.json(&line);
            undone += summary["warp"]["rolled_back"].as_u64().unwrap_or(0);
            assert!(summary["pair_tests"].as_u64().unwrap() < 100_000_000, "{line}\n{keys}");
            (["digest", "collisions", "pressure", "warmup"].map(|key| summary[key].clone()), folder.text(events))
        });
        assert!(others.iter().all(|other| *other == truth), "{threaded}; {hostile}\n{keys}");
    }
    assert!(undone > 300, "{undone}");
}
