//! The federate against an RTI in memory, which holds it to the rules of time.

use super::*;
use crate::live::{Options, Session};
use crate::{Run, Scenario};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

const THRESHOLD: f64 = 0.02;

#[derive(Default)]
struct Federation {
    promised: f64,
    /// The class, the values and the timestamp.
    sent: Vec<(Class, Values, f64)>,
    objects: BTreeSet<u32>,
    /// Each is heard once the federate has come to its time.
    script: Vec<(f64, Heard)>,
    lost_at: Option<f64>,
}

struct Fake(Arc<Mutex<Federation>>);

impl Rti for Fake {
    fn first_time(&self) -> f64 {
        self.0.lock().promised
    }

    fn send(&mut self, class: Class, id: u32, values: &Values, time: f64) -> Called {
        let mut all = self.0.lock();
        all.objects.extend(class.is_object().then_some(id));
        all.sent.push((class, values.clone(), time));
        (time >= all.promised && values.len() == class.fields().count())
            .then_some(())
            .ok_or("an invalid message".into())
    }

    fn delete(&mut self, id: u32, _: f64) -> Called {
        self.0.lock().objects.remove(&id).then_some(()).ok_or("an unknown object".into())
    }

    fn advance(&mut self, time: f64) -> Called {
        (std::mem::replace(&mut self.0.lock().promised, time) <= time).then_some(()).ok_or("time went back".into())
    }

    fn poll(&mut self) -> Called<Vec<Heard>> {
        let Federation { promised, script, lost_at, .. } = &mut *self.0.lock();
        let heard = script.extract_if(.., |(time, _)| time <= promised).map(|(_, heard)| heard).collect();
        if lost_at.is_some_and(|time| time <= *promised) { Err("unplugged".into()) } else { Ok(heard) }
    }
}

fn reals(bytes: &[u8]) -> Vec<f64> {
    bytes.as_chunks().0.iter().map(|&value| f64::from_be_bytes(value)).collect()
}

fn order(class: Class, given: &[(&str, Vec<u8>)]) -> Heard {
    Heard::Order(
        class,
        class.fields().map(|field| given.iter().find(|it| it.0 == field).map(|it| it.1.clone())).collect(),
    )
}

/// Runs a scenario in a federation. It waits at time 0.5 until it has made `decisions`.
fn federated(keys: &str, federation: Federation, decisions: usize) -> (Run, Federation, Vec<String>) {
    let (mut run, shared) =
        (Run::start(&Scenario::from_toml(keys).unwrap()).unwrap(), Arc::new(Mutex::new(federation)));
    let (mut session, fake) =
        (Session::open(Options { pace: Some(6.0), ..Options::default() }).unwrap(), Fake(shared.clone()));
    let settings = Hla { federation: "f".into(), address: "a".into(), threshold: Some(THRESHOLD) };
    session.federate = Some(Federate::start(settings, session.hub.clone(), |_| Ok(fake)).unwrap());
    let began = Instant::now();
    while session.step(&mut run).unwrap() {
        session.status.paused = run.time() >= 0.5 && run.scenario().decision.len() < decisions;
        assert!(began.elapsed().as_secs() < 100);
    }
    session.close(&run, false).unwrap();
    let notes = [std::mem::take(&mut session.notes), session.leave()].concat();
    (run, std::mem::take(&mut *shared.lock()), notes)
}

#[test]
fn a_listener_extrapolates_the_run_and_its_decisions_replay() {
    let vector = |values: [f64; 3]| values.map(f64::to_be_bytes).concat();
    let script = vec![
        (100.1, order(Class::Kick, &[("Id", 3_i64.to_be_bytes().into()), ("Velocity", vector([4.0, 0.0, 0.0]))])),
        (100.1, order(Class::Kick, &[("Id", vec![1, 2, 3])])),
        (100.1, order(Class::Kick, &[("Id", 3_i64.to_be_bytes().into()), ("Velocity", vector([1e12, 0.0, 0.0]))])),
        (100.2, order(Class::Remove, &[("Id", 5_i64.to_be_bytes().into())])),
        (100.2, order(Class::Add, &[("Position", vector([3.0, 3.0, 0.0]))])),
    ];
    let keys = "balls = 100\ndim = 2\ndensity = 0.3\ngravity = 0.5\ntime = 3\nengine.sectors = 2\nengine.threads = 2";
    let (run, federation, notes) = federated(keys, Federation { promised: 100.0, script, ..Federation::default() }, 3);
    assert!(notes.is_empty() && federation.objects.is_empty(), "{notes:?}");
    let of_class = |class: Class| federation.sent.iter().filter(move |it| it.0 == class);
    assert_eq!((of_class(Class::Collision).count() as u64, of_class(Class::Outcome).count()), (run.collisions(), 5));
    assert!(
        of_class(Class::Outcome)
            .any(|it| it.1[0] == model::text("Id of Kick is not a finite value of its type in the object model"))
    );

    let mut scenario = run.scenario().clone();
    (scenario.engine, scenario.engine.kind) = (Default::default(), Some(crate::scenario::EngineName::Oracle));
    let (mut replay, mut known) = (Run::start(&scenario).unwrap(), BTreeMap::new());
    let updates: Vec<_> = of_class(Class::Ball).collect();
    for burst in updates.chunk_by(|a, b| a.2 == b.2) {
        known.extend(burst.iter().map(|it| (i64::from_be_bytes(it.1[0][..].try_into().unwrap()), &it.1)));
        let time = reals(&burst[0].1[3])[0];
        assert!((burst[0].2 - 100.0 - time).abs() < 1e-9);
        replay.advance_to(time).unwrap();
        let frame = replay.frame();
        for (row, truth) in frame.positions.iter().enumerate() {
            let [since, x, v, a] = [3, 4, 5, 6].map(|field| reals(&known[&frame.id(row).into()][field]));
            let dt = time - since[0];
            assert!(
                (0..3).map(|d| (x[d] + v[d] * dt + 0.5 * a[d] * dt * dt - truth[d]).powi(2)).sum::<f64>().sqrt()
                    <= THRESHOLD
            );
        }
    }
    assert!(known.len() == 101 && updates.len() < 3 * run.collisions() as usize + 400);
    assert_eq!(replay.finish().unwrap().digest, run.digest());
}

#[test]
fn a_lost_rti_leaves_a_note_and_the_same_digest() {
    let keys = "box = 12\ntime = 1.5\n[[body]]\nshape = 'box'\ncount = 6\nsize = [3, 1, 0.5]";
    let (run, federation, notes) = federated(keys, Federation { lost_at: Some(0.0), ..Federation::default() }, 0);
    assert_eq!((notes.len(), federation.sent.len()), (1, 0));
    assert!(notes[0].contains("the run goes on") && notes[0].contains("unplugged"));
    assert_eq!(run.digest(), Run::start(&Scenario::from_toml(keys).unwrap()).unwrap().finish().unwrap().digest);
    let (_, federation, notes) = federated(keys, Federation::default(), 0);
    assert!(notes.is_empty() && federation.sent.iter().filter(|it| it.0 == Class::Body).count() >= 6);
}

#[test]
fn the_shipped_model_has_every_class_and_field_in_order() {
    let names: Vec<_> = model::XML.split("<name>").skip(1).filter_map(|rest| Some(rest.split_once('<')?.0)).collect();
    for class in Class::ALL {
        let own = class.fields().skip(if class == Class::Body { Class::Ball.fields().count() } else { 0 });
        let name = format!("{class:?}");
        let wanted: Vec<_> = [name.as_str()].into_iter().chain(own.map(|field| field as &str)).collect();
        assert!(names.windows(wanted.len()).any(|found| found == wanted), "{wanted:?}");
    }
    let Heard::Order(class, values) = order(Class::Add, &[("Shape", model::text("böx"))]) else { panic!() };
    assert_eq!(model::decision(class, &values), Ok(json!({ "action": "add", "shape": "böx" })));
}
