use super::*;
use crate::bodies::{Method, Options, Vector};
use crate::scenario::{Action, BodyShape, Decision, PerAxis};

const MIXTURE: &str = "box = 7\ntime = 4\n[[body]]\ncount = 20\n[[body]]\nshape = 'sphere'\ncount = 10";

fn start(scenario: &Scenario) -> Run {
    Run::start(scenario, None, &mut |_, _| Ok(())).unwrap()
}

fn adding(shape: BodyShape) -> Decision {
    Decision { action: Some(Action::Add), shape: Some(shape), ..Decision::default() }
}

impl Run {
    fn advance_to(&mut self, time: f64) -> Result<()> {
        while self.time() < time.min(self.end_time()) {
            self.advance(time, Instant::now() + LEG)?;
        }
        Ok(())
    }

    fn digest(&self) -> u64 {
        self.engine.state().digest()
    }
}

#[test]
fn decisions_made_while_running_replay_to_the_same_digest_on_other_sectors() {
    let mut run = start(&Scenario::from_toml(MIXTURE).unwrap());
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
    let digest = run.digest();
    assert!(run.decide(on(Action::Remove, 30)).is_err());
    assert!(run.decide(Decision { size: Some(PerAxis(vec![6.9])), ..adding(BodyShape::Cube) }).is_err());
    let names: Vec<_> = run.surfaces().into_iter().map(|surface| surface.name).collect();
    assert_eq!((run.digest(), names.join(" ")), (digest, "cube sphere triangle".into()));
    run.advance_to(4.0).unwrap();
    let summary = run.conclude().unwrap().0;
    assert!(summary.bodies == 33 && summary.energy_drift.unwrap().abs() < 1e-12);

    let mut again = Scenario::from_toml(&summary.scenario.to_toml().unwrap()).unwrap();
    again.set("engine.sectors", "2x2x1").unwrap();
    let mut replay = start(&again);
    replay.advance_to(4.0).unwrap();
    assert_eq!(format!("{:016x}", replay.digest()), summary.digest);
    assert_eq!(replay.borders(), [vec![3.5], vec![3.5], vec![]]);
    assert_eq!(replay.poses().iter().map(|pose| pose.sector).max(), Some(3));
}

#[test]
fn surfaces_are_closed_and_face_outward() {
    let surfaces = start(&Scenario::from_toml(MIXTURE).unwrap()).surfaces();
    for (surface, (least, most)) in surfaces.iter().zip([(0.999, 1.001), (0.5, std::f64::consts::FRAC_PI_6)]) {
        let corners = surface.triangles.iter().map(|face| face.map(|i| Vector::from(surface.vertices[i as usize])));
        let volume: f64 = corners.map(|[a, b, c]| a.cross(b).dot(c) / 6.0).sum();
        assert!((least..most).contains(&volume), "{}: {volume}", surface.name);
    }
}

#[test]
fn verify_names_the_first_event_that_differs() {
    let scenario = Scenario::from_toml(MIXTURE).unwrap();
    let (record, mut state) = open::first(&scenario, &mut Vec::new(), &mut |_, _| Ok(())).unwrap();
    let options = Options { method: Method::Serial, kernel: Default::default(), records_events: true };
    let sound = Engine::new(&state, options.clone()).unwrap();
    state.bodies[7].v.x += 1e-12;
    let engines = [sound, Engine::new(&state, options).unwrap()];
    let verdict = verify::side_by_side(record, engines, "serial", &mut |_, _| Ok(())).unwrap();
    assert!(!verdict.identical && verdict.digest.is_none());
    assert_eq!(verdict.to_string().matches("\"id\":7,").count(), 2, "{verdict}");
}
