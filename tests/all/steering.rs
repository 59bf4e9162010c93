//! What a program does with a run: starting from arrays, watching events, deciding, and reading errors.

use crate::binary::Folder;
use std::sync::mpsc;
use warpball::formats::Frame;
use warpball::scenario::{Action, Decision, PerAxis};
use warpball::{Error, Event, EventKind, InputKind, Run, Scenario};

const ENGINES: [&str; 3] = ["kind = 'oracle'", "kind = 'serial'", "threads = 2, sectors = 4"];
const BALLS: &str = "balls = 150\ndensity = 0.2\nboundary = 'wall'\ntime = 2";
const BODIES: &str = "box = 8\ntime = 2\nbody = [{ count = 25 }, { shape = 'sphere', count = 10 }]";

fn scenario(text: &str, engine: &str) -> Scenario {
    Scenario::from_toml(&format!("{text}\nengine = {{ {engine} }}")).unwrap()
}

fn head_on() -> Frame {
    let mut balls = Frame::default();
    (balls.dim, balls.lengths) = (2, Some([20.0, 10.0, 0.0]));
    balls.positions = vec![[5.0, 5.0, 0.0], [10.0, 5.0, 0.0]];
    balls.velocities = Some(vec![[1.0, 0.0, 0.0], [-1.0, 0.0, 0.0]]);
    balls.masses = Some(vec![1.0, 3.0]);
    balls
}

fn observed(run: &mut Run) -> mpsc::Receiver<Event> {
    let (sender, events) = mpsc::channel();
    run.observe(move |event| sender.send(*event).unwrap()).unwrap();
    events
}

#[test]
fn balls_from_arrays_collide_as_the_closed_form_says() {
    for engine in ENGINES {
        let mut run = Run::start_from(&scenario("time = 3\nboundary = 'wall'", engine), head_on()).unwrap();
        let events = observed(&mut run);
        assert_eq!(run.finish().unwrap().collisions, 1);
        let [event] = events.iter().collect::<Vec<_>>()[..] else { panic!("there is one event") };
        assert_eq!((event.time, event.kind(), event.impulse), (2.0, EventKind::Collision, 3.0));
        assert_eq!((event.a.velocity, event.b.unwrap().velocity), ([-2.0, 0.0, 0.0], [0.0; 3]));
    }
}

#[test]
fn arrays_start_the_run_that_a_file_of_them_starts_and_its_checkpoint_resumes() {
    let (folder, balls) = (Folder::new(), Run::start(&scenario(BALLS, "")).unwrap().frame());
    warpball::formats::write(&folder.path("in.csv"), warpball::formats::Format::Csv, &balls).unwrap();
    let mut scenario = scenario("time = 1", "");
    scenario.output.checkpoint = Some(folder.path("c"));
    Run::start_from(&scenario, balls).unwrap().finish().unwrap();
    assert_eq!(folder.json("resume c --time 2")["digest"], folder.json("run in.csv --time 2")["digest"]);
}

#[test]
fn arrays_that_make_no_state_are_refused() {
    type Spoil = fn(&mut Frame);
    let cases: [(Spoil, &str); 5] = [
        (|balls| balls.positions[1][0] = f64::NAN, "ball 1 has position"),
        (|balls| balls.radii = Some(vec![0.5]), "one entry a ball"),
        (|balls| balls.dim = 0, "2 or 3"),
        (|balls| balls.positions[1][2] = 4.0, "third"),
        (|balls| balls.positions[1][0] = 5.2, "overlap"),
    ];
    for (spoil, words) in cases {
        let mut balls = head_on();
        spoil(&mut balls);
        let error = Run::start_from(&Scenario::default(), balls).unwrap_err();
        assert!(matches!(&error, Error::Input(input) if input.contains(words)), "{error}");
    }
}

#[test]
fn an_observer_sees_the_rows_of_the_event_log_from_its_time_on_and_changes_nothing() {
    for text in [BALLS, BODIES] {
        let folder = Folder::new();
        folder.write("s.toml", text);
        let summary = folder.json("run s.toml --events e.csv");
        let log = folder.text("e.csv");
        let rows = log.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>());
        let rows = rows.map(|row| (row[0].parse::<f64>().unwrap(), row[2].parse().unwrap(), row[10].parse().unwrap()));
        let expected: Vec<(f64, u32, f64)> = rows.filter(|row| row.0 >= 0.5).collect();
        assert!(expected.len() > 20);
        for engine in ENGINES {
            let mut run = Run::start(&scenario(text, engine)).unwrap();
            run.advance_to(0.5).unwrap();
            let events = observed(&mut run);
            assert_eq!(run.finish().unwrap().digest, summary["digest"]);
            let seen: Vec<_> = events.iter().map(|event| (event.time, event.a.id, event.a.velocity[0])).collect();
            assert!(seen == expected, "{engine}");
        }
    }
}

#[test]
fn decisions_made_on_another_thread_replay_from_the_summary_on_every_engine() {
    for text in [BALLS, BODIES] {
        let on = move |action, id, time| {
            let mut decision = Decision::default();
            *(if text == BALLS { &mut decision.ball } else { &mut decision.body }) = Some(id);
            decision.velocity = (action == Action::Kick).then(|| PerAxis(vec![0.0, 0.0, 4.0]));
            (decision.action, decision.time) = (Some(action), time);
            decision
        };
        let mut run = Run::start(&scenario(text, "")).unwrap();
        let steer = move || {
            run.advance_to(0.5).unwrap();
            let before = run.frame();
            assert_eq!(run.decide(on(Action::Remove, 7, Some(1.5))).unwrap(), 1.5);
            assert!((0.5..0.500_001).contains(&run.decide(on(Action::Kick, 3, None)).unwrap()));
            let after = run.frame();
            assert_eq!(after.velocities.as_ref().unwrap()[3][2], before.velocities.as_ref().unwrap()[3][2] + 4.0);
            assert_eq!(run.decide(Decision::default()).unwrap_err().key(), Some("decision"));
            run.advance_to(2.0).unwrap();
            assert_eq!((after.count(), run.frame().count()), (before.count(), before.count() - 1));
            run.finish().unwrap()
        };
        let summary = std::thread::spawn(steer).join().unwrap();
        for engine in ENGINES {
            let mut again = summary.scenario.clone();
            again.engine = scenario("", engine).engine;
            assert_eq!(Run::start(&again).unwrap().finish().unwrap().digest, summary.digest, "{engine}");
        }
    }
}

#[test]
fn rigid_bodies_have_sweeps_and_the_library_with_the_digest_of_the_command() {
    let folder = Folder::new();
    folder.write("s.toml", BODIES);
    let digest = folder.json("run s.toml --tables t --report r.html --sample-every 0.1")["digest"].clone();
    assert!(folder.text("t/blocks.csv").lines().count() == 21 && folder.text("r.html").contains("rotation"));
    let mut run = Run::start(&scenario(BODIES, "")).unwrap();
    run.advance_to(1.0).unwrap();
    assert_eq!(run.poses().iter().map(|pose| pose.position).collect::<Vec<_>>(), run.frame().positions);
    let summary = run.finish().unwrap();
    assert_eq!((summary.bodies.unwrap().count, summary.digest.into()), (35, digest.clone()));

    folder.write("study.toml", "scenario = 's.toml'\n[grid]\n'body.0.count' = [5, 25]\n");
    folder.run("sweep study.toml --output out").ends(0, &[]);
    assert_eq!(folder.text("out/results.csv").matches(digest.as_str().unwrap()).count(), 1);
}

#[test]
fn rigid_bodies_start_from_their_own_files_as_they_ended() {
    let folder = Folder::new();
    folder.write("p.obj", include_str!("../samples/meshes/pyramid.obj"));
    let kinds =
        "{ count = 9 }, { shape = 'box', size = [2, 1, 0.5], count = 4, mass = 3 }, { shape = 'triangle', count = 4 }";
    folder.write("s.toml", format!("box = [7, 8, 9]\ntime = 2\nbody = [{kinds}]"));
    folder.write("m.toml", format!("box = 8\ntime = 2\nbody = [{kinds}, {{ mesh = 'p.obj', size = 1.5, count = 3 }}]"));
    let numbers = |name: &str| -> Vec<f64> {
        let text = folder.text(name);
        text.lines().flat_map(|line| line.split(',').skip(1)).filter_map(|field| field.parse().ok()).collect()
    };
    for (scenario, again) in [("s.toml", "end.csv"), ("s.toml", "t.xyz"), ("m.toml", "m.toml --set input=t.xyz")] {
        let end = folder.json(&format!("run {scenario} -o end.csv --trajectory t.xyz --every 1 --force"));
        let start = folder.json(&format!("run {again} --time 0 -o start.csv --force"));
        assert_eq!((&start["bodies"], &start["box"]), (&end["bodies"], &end["box"]));
        let (then, now) = (numbers("end.csv"), numbers("start.csv"));
        assert!(then.len() == now.len() && then.iter().zip(&now).all(|(a, b)| (a - b).abs() < 1e-12), "{again}");
        let on = folder.json(&format!("run {again} --time 1 --engine oracle"));
        assert_eq!(on["digest"], folder.json(&format!("verify {again} --time 1"))["digest"]);
        folder.write("on.json", on.to_string());
        assert_eq!(on["digest"], folder.json("run on.json")["digest"]);
    }
    folder.run("run t.xyz").ends(2, &["t.xyz", "shape of `mesh`"]);
    folder.run("run m.toml --set input=t.xyz --box 5").ends(2, &["outside the cage"]);
    folder.run("run m.toml --set input=t.xyz --set body.3.size=6").ends(2, &["overlap"]);
}

#[test]
fn an_error_carries_its_key_and_only_the_command_words_it_as_a_flag() {
    let folder = Folder::new();
    folder.write("there.csv", "");
    let exists = format!("balls = 5\noutput.state = {:?}", folder.path("there.csv"));
    for (text, kind, key, flag) in [
        ("density = 1.5", InputKind::Setting, Some("density"), "--density"),
        ("engine.threads = 0", InputKind::Setting, Some("engine.threads"), "--threads"),
        ("thermostat.rate = -1", InputKind::Setting, Some("thermostat.rate"), "--thermostat-rate"),
        ("start = 'jammed'\ndensity = 0.5", InputKind::Setting, Some("start"), "--start jammed"),
        ("species = [{}, { radius = -1 }]", InputKind::Setting, Some("species.1.radius"), "species.1.radius"),
        ("[[species]]\n[[species]]\nmass = 'x'", InputKind::Setting, Some("species.1.mass"), "line 3"),
        ("time = 1\n[engine]\nthread = 2", InputKind::Setting, Some("engine.thread"), "line 3"),
        ("input = 'absent.csv'", InputKind::File, None, "absent.csv"),
        (&exists, InputKind::Output, Some("output.state"), "--force"),
    ] {
        let error = Scenario::from_toml(text).and_then(|scenario| Run::start(&scenario)).unwrap_err();
        let Error::Input(input) = &error else { panic!("{error}") };
        assert_eq!((input.kind(), input.key(), input.contains("--")), (kind, key, false), "{error}");
        folder.write("s.toml", text);
        folder.run("run s.toml").ends(2, &[flag]);
    }
}
