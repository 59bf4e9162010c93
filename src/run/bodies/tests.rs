use super::BodySystem;
use crate::bodies::Vector;
use crate::scenario::{Action, BodyShape, Decision, PerAxis};
use crate::{Run, Scenario};

const MIXTURE: &str = "box = 7\ntime = 4\n[[body]]\ncount = 20\n[[body]]\nshape = 'sphere'\ncount = 10";

fn adding(shape: BodyShape) -> Decision {
    Decision { action: Some(Action::Add), shape: Some(shape), ..Decision::default() }
}

fn system(run: &Run) -> &BodySystem {
    (run.system() as &dyn std::any::Any).downcast_ref().unwrap()
}

fn digest_of(run: &Run) -> u64 {
    run.system().copy().digest()
}

#[test]
fn decisions_made_while_running_replay_to_the_same_digest_on_other_sectors() {
    let mut run = Run::start(&Scenario::from_toml(MIXTURE).unwrap()).unwrap();
    let on = |action, id| Decision { action: Some(action), body: Some(id), ..Decision::default() };
    run.decide(Decision { time: Some(3.5), ..adding(BodyShape::Sphere) }).unwrap();
    for shape in [BodyShape::Triangle, BodyShape::Sphere, BodyShape::Cube] {
        run.decide(adding(shape)).unwrap();
        run.advance_to(run.time() + 0.7).unwrap();
    }
    let before = run.poses()[3];
    run.decide(Decision { velocity: Some(PerAxis(vec![0.0, 0.0, 9.0])), ..on(Action::Kick, 3) }).unwrap();
    assert_eq!((run.poses()[3].velocity[2], run.poses()[3].position), (before.velocity[2] + 9.0, before.position));
    run.decide(on(Action::Remove, 30)).unwrap();
    let digest = digest_of(&run);
    assert!(run.decide(on(Action::Remove, 30)).is_err());
    assert!(run.decide(Decision { size: Some(PerAxis(vec![6.9])), ..adding(BodyShape::Cube) }).is_err());
    assert_eq!((digest_of(&run), system(&run).names().join(" ")), (digest, "cube sphere triangle".into()));
    run.advance_to(4.0).unwrap();
    let summary = run.conclude().unwrap().0;
    assert!(summary.bodies.unwrap().count == 33 && summary.energy_drift.unwrap().abs() < 1e-12);

    let mut again = Scenario::from_toml(&summary.scenario.to_toml().unwrap()).unwrap();
    again.set("engine.sectors", "2x2x1").unwrap();
    let mut replay = Run::start(&again).unwrap();
    replay.advance_to(4.0).unwrap();
    assert_eq!(format!("{:016x}", digest_of(&replay)), summary.digest);
    assert_eq!(replay.system().working().borders, [vec![3.5], vec![3.5], vec![]]);
}

#[test]
fn surfaces_are_closed_and_face_outward() {
    let run = Run::start(&Scenario::from_toml(MIXTURE).unwrap()).unwrap();
    for (solid, (least, most)) in
        system(&run).cage().solids.iter().zip([(0.999, 1.001), (0.5, std::f64::consts::FRAC_PI_6)])
    {
        let (vertices, triangles): (Vec<Vector>, _) = solid.surface();
        let corners = triangles.iter().map(|face| face.map(|i| vertices[i as usize]));
        let volume: f64 = corners.map(|[a, b, c]| a.cross(b).dot(c) / 6.0).sum();
        assert!((least..most).contains(&volume), "{volume}");
    }
}
