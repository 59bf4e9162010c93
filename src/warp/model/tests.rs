//! A model that uses everything, run in every way, against a plain simulation that shares no code with the kernel.

use super::partition::Partition;
use super::*;
use crate::ranks::threads::on_ranks;
use crate::warp::phold::hash;
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// Each event sends one on, and sets a timer somewhere that a later event may cancel. Times tie often.
#[derive(Debug)]
struct Timers {
    entities: u32,
    seed: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Mind {
    hash: u64,
    timer: Option<Ticket>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Poke {
    /// With a timer that the sender has given away.
    Token(Option<Ticket>),
    Timer,
}

impl Timers {
    fn of(seed: u64) -> Timers {
        Timers { entities: 3 + (seed * 5 % 23) as u32, seed }
    }

    fn draw(&self, mind: &mut Mind) -> (u32, f64) {
        mind.hash = hash(mind.hash);
        let step = if self.seed.is_multiple_of(2) { 0.25 } else { 0.251 + (mind.hash >> 50) as f64 * 1e-6 };
        ((mind.hash >> 8) as u32 % self.entities, (mind.hash % 5) as f64 * step)
    }
}

impl Model for Timers {
    type State = Mind;
    type Event = Poke;

    fn entities(&self) -> u32 {
        self.entities
    }

    fn start(&self, context: &mut Context<Poke>) -> Mind {
        context.send(context.id(), 0.5, Poke::Token(None));
        Mind { hash: hash(self.seed) ^ u64::from(context.id()), timer: None }
    }

    fn handle(&self, mind: &mut Mind, poke: &Poke, context: &mut Context<Poke>) {
        mind.hash = hash(mind.hash ^ context.now().to_bits());
        context.print(format_args!("{} {:x}", context.id(), mind.hash));
        let Poke::Token(given) = poke else { return };
        let cancels = mind.hash.is_multiple_of(2);
        for ticket in given.iter().chain(&mind.timer).filter(|_| cancels) {
            mind.hash ^= u64::from(context.cancel(*ticket));
        }
        let (to, delay) = self.draw(mind);
        mind.timer = Some(context.schedule(to, 2.0 * delay, Poke::Timer));
        let (to, delay) = self.draw(mind);
        context.send(to, delay, Poke::Token(mind.timer));
    }

    fn partition(&self, entity: u32, parts: u32) -> Option<u32> {
        (self.seed % 5 == 4).then_some(entity * 7 % parts)
    }
}

/// The states, the printed lines, the events and the length of the critical path.
type Results = (Vec<Mind>, String, u64, u64);

/// It takes a cancelled event out of its list, and keeps the length of its chain with each event.
fn plainly(model: &Timers, until: f64) -> (Results, usize) {
    let mut context = Context::new(model.entities, true);
    let mut entities: Vec<_> = (0..model.entities).map(|id| (context.start(model, id), 0)).collect();
    let mut list: Vec<_> = context.sent.drain(..).map(|letter| (letter, 0)).collect();
    let (mut events, mut longest, mut cancelled) = (0, 0, 0);
    loop {
        list.sort_by(|a, b| a.0.cmp(&b.0));
        let Some((letter, after)) = list.pop().filter(|(letter, _)| letter.label.time < until) else { break };
        let ((mind, sequence), depth) = &mut entities[letter.label.to as usize];
        model.handle(mind, &letter.event.unwrap(), context.enter(letter.label, *sequence));
        (*sequence, *depth) = (context.sequence, after.max(*depth) + 1);
        (events, longest) = (events + 1, longest.max(*depth));
        for sent in context.sent.drain(..) {
            let is_meant =
                |other: &letter::Label| (other.sender, other.order) == (sent.label.sender, sent.label.order + 1);
            match sent.event {
                Some(_) => list.push((sent, *depth)),
                None => cancelled += list.extract_if(.., |(other, _)| is_meant(&other.label)).count(),
            }
        }
    }
    ((entities.into_iter().map(|((mind, _), _)| mind).collect(), context.text.unwrap(), events, longest), cancelled)
}

fn results(simulation: impl FnOnce() -> Simulation<'static, Timers>, until: f64) -> (Results, Finish<Mind>) {
    let text = std::rc::Rc::new(std::cell::RefCell::new(String::new()));
    let shared = text.clone();
    let simulation = simulation().critical_path().on_commit(move |event| shared.borrow_mut().push_str(event.text));
    let finish = simulation.run_here(until).unwrap();
    ((finish.states.clone(), text.take(), finish.committed, finish.critical_path.map_or(0, |path| path.length)), finish)
}

fn leaked(seed: u64) -> &'static Timers {
    Box::leak(Box::new(Timers::of(seed)))
}

fn threads(threads: usize) -> Settings {
    Settings { threads, widest_window: 4.0, ..Settings::default() }
}

#[test]
fn every_scheduler_and_interval_of_saving_commits_the_plain_events() {
    let (mut cancelled, mut undone, mut migrations) = (0, 0, 0);
    for seed in 0..200 {
        let (model, workers) = (leaked(seed), 2 + seed as usize % 4);
        let (wanted, its_cancelled) = plainly(model, 10.0);
        assert_eq!(results(|| Simulation::serial(model), 10.0).0, wanted, "{model:?}");
        let (found, finish) =
            results(|| Simulation::new(model, Settings { hostile: Some(seed / 2), ..threads(workers) }), 10.0);
        assert_eq!(found, wanted, "{model:?}");
        if seed < 20 {
            let simulation = || Simulation::new(model, threads(workers)).save_every(1 + seed as u32 % 3);
            assert_eq!(results(simulation, 10.0).0, wanted, "{model:?}");
        }
        (cancelled, migrations) = (cancelled + its_cancelled, migrations + finish.migrations);
        undone += finish.profile.unwrap().total.rolled_back;
    }
    assert!(cancelled > 1000 && undone > 1000 && migrations > 100, "{cancelled} {undone} {migrations}");
}

#[test]
fn ranks_and_checkpoints_in_any_order_give_the_plain_output() {
    for seed in 0..10 {
        let (model, folder) = (leaked(seed), temp_dir::TempDir::new().unwrap());
        let stored = |simulation: Simulation<'static, Timers>| {
            simulation.output(folder.child("out")).checkpoint(folder.child("c"), Duration::ZERO, format!("{model:?}"))
        };
        let on = |ranks: usize, until: f64| {
            let simulation = |world| stored(Simulation::new(model, threads(1 + seed as usize % 2)).in_world(world));
            on_ranks(ranks, |world| Ok(results(|| simulation(world), until).0)).unwrap()
        };
        on(3, 2.0);
        results(|| stored(Simulation::new(model, threads(2))), 2.5);
        results(|| stored(Simulation::serial(model)), 3.1);
        // As if it had been killed after writing more.
        std::fs::write(folder.child("out"), std::fs::read_to_string(folder.child("out")).unwrap() + "stray").unwrap();
        results(|| stored(Simulation::new(model, Settings { hostile: Some(seed), ..threads(3) })), 4.5);
        let (states, _, events, longest) = on(2, 6.0);
        assert_eq!(
            (states, std::fs::read_to_string(folder.child("out")).unwrap(), events, longest),
            plainly(model, 6.0).0
        );
    }
}

#[test]
fn a_file_that_is_not_the_runs_own_is_refused_and_left_alone() {
    let (model, folder) = (Timers::of(1), temp_dir::TempDir::new().unwrap());
    let run = |identity: &str, until: f64| {
        let simulation = Simulation::serial(&model).output(folder.child("out"));
        simulation
            .checkpoint(folder.child("c"), Duration::MAX, identity)
            .run(until)
            .map(drop)
            .map_err(|it| it.to_string())
    };
    run("one", 2.0).unwrap();
    let [checkpoint, output] = ["c", "out"].map(|name| std::fs::read(folder.child(name)).unwrap());
    assert!(run("two", 3.0).unwrap_err().contains("another model, `one`"));
    assert!(run("one", 1.0).unwrap_err().contains("after the end"));
    std::fs::write(folder.child("out"), vec![b'x'; 2 * output.len()]).unwrap();
    assert!(run("one", 3.0).unwrap_err().contains("not as the checkpoint left it"));
    assert_eq!(std::fs::read(folder.child("out")).unwrap().len(), 2 * output.len());
    std::fs::write(folder.child("out"), &output).unwrap();
    let both = |output: &str, checkpoint: &str| {
        Simulation::serial(&model)
            .output(folder.child(output))
            .checkpoint(folder.child(checkpoint), Duration::MAX, "one")
            .run(3.0)
    };
    assert!(both("other", "c").is_err() && both("same", "same").is_err());
    for length in [0, 20, 30, 40, checkpoint.len() - 1] {
        std::fs::write(folder.child("c"), &checkpoint[..length]).unwrap();
        assert!(run("one", 3.0).unwrap_err().contains("Move it away"));
    }
    std::fs::remove_file(folder.child("c")).unwrap();
    assert!(run("one", 3.0).unwrap_err().contains("exists"));
    assert_eq!(std::fs::read(folder.child("out")).unwrap(), output);
}

#[test]
fn the_first_version_of_the_checkpoint_still_resumes() {
    let (model, folder) = (Timers::of(3), temp_dir::TempDir::new().unwrap());
    std::fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/model-1.ckpt"), folder.child("c")).unwrap();
    let resumed = |until| {
        Simulation::new(&model, threads(2))
            .critical_path()
            .checkpoint(folder.child("c"), Duration::MAX, "sample")
            .run(until)
    };
    assert!(resumed(1.0).is_err(), "it is at time 2");
    let (finish, ((states, _, events, longest), _)) = (resumed(5.0).unwrap(), plainly(&model, 5.0));
    assert_eq!((finish.states, finish.committed, finish.critical_path.unwrap().length), (states, events, longest));
}

/// Entity 0 sends to all the others, each of which answers.
struct Star;

impl Model for Star {
    type State = ();
    type Event = bool;

    fn entities(&self) -> u32 {
        5
    }

    fn start(&self, context: &mut Context<bool>) {
        if context.id() == 0 {
            context.send(0, 1.0, true);
        }
    }

    fn handle(&self, (): &mut (), &is_first: &bool, context: &mut Context<bool>) {
        match context.id() {
            0 => (1..5).filter(|_| is_first).for_each(|to| context.send(to, 1.0, false)),
            _ => context.send(0, 1.0, false),
        }
    }
}

#[test]
fn the_critical_path_of_a_star_is_its_call_one_answer_and_the_reading_of_all_four() {
    let path = Simulation::new(&Star, threads(2)).critical_path().run(f64::INFINITY).unwrap().critical_path.unwrap();
    assert_eq!((path.events, path.length, path.parallelism), (9, 6, Some(1.5)));
}

#[test]
fn ranges_are_cut_where_the_weight_is_even() {
    let runs = [(10, 8.0), (20, 8.0), (30, 1.0), (40, 3.0), (90, 4.0)];
    assert_eq!(Partition::balanced(&runs, 3), Partition::Ranges(vec![0, 10, 20, 90]));
    assert_eq!(Partition::balanced(&[(5, 1.0)], 3), Partition::Ranges(vec![0, 0, 5, 5]));
}

/// The first quarter of its entities have all the work, and a state that takes long to copy.
struct Lopsided;

impl Model for Lopsided {
    type State = Vec<u32>;
    type Event = ();

    fn entities(&self) -> u32 {
        64
    }

    fn start(&self, context: &mut Context<()>) -> Vec<u32> {
        if context.id() < 16 {
            context.send(context.id(), 1.0, ());
        }
        vec![0; 10_000]
    }

    fn handle(&self, counts: &mut Vec<u32>, (): &(), context: &mut Context<()>) {
        counts[context.now() as usize] += 1;
        let began = Instant::now();
        while began.elapsed() < Duration::from_micros(50) {}
        context.send(context.id() ^ 1, 1.0, ());
    }
}

#[test]
fn entities_move_to_a_worker_that_has_nothing_to_do() {
    let finish = simulate(&Lopsided, 1000.0, threads(2)).unwrap();
    assert!(finish.states[..16].iter().all(|counts| counts[1..1000].iter().all(|&count| count == 1)));
    assert!(finish.migrations > 0 && finish.profile.unwrap().workers.iter().all(|worker| worker.processed > 0));
}
