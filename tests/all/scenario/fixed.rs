//! Balls of infinite mass, as a user gives them.

use super::*;
use crate::binary::Folder;

const POST: &str = "# box = 10 10\n# boundary = periodic periodic\nx,y,vx,vy,radius,mass\n5,5,0,0,2,inf\n";

fn from_file(folder: &Folder, name: &str, keys: &str) -> Scenario {
    scenario(&format!("input = {:?}; {keys}", folder.path(name)))
}

fn finished(mut scenario: Scenario) -> Summary {
    scenario.set("engine", "serial").unwrap();
    Run::start(&scenario).unwrap().finish().unwrap()
}

#[test]
fn a_ball_glances_off_a_post_as_the_closed_form_says_and_the_post_stays() {
    let folder = Folder::new();
    // It touches at (3, 6.5) at time 2, where the normal is (-0.8, 0.6).
    folder.write("s.csv", format!("{POST}1,6.5,1,0,0.5,3\n"));
    for (keys, leaves) in [("", [-0.28, 0.96]), ("restitution = 0.5; mass = 3", [0.04, 0.72])] {
        let (frame, end) = on_every_engine(&from_file(&folder, "s.csv", &format!("time = 3; {keys}")));
        assert!(distance(&frame, frame.positions[1], [3.0 + leaves[0], 6.5 + leaves[1], 0.0]) < 1e-14);
        assert_eq!((frame.positions[0], frame.velocities.unwrap()[0]), ([5.0, 5.0, 0.0], [0.0; 3]));
        assert_eq!(frame.masses.unwrap(), [f64::INFINITY, 3.0]);
        assert_eq!((end.balls, end.fixed_balls, end.obstacle_hits), (1, 1, 1));
        assert_eq!(end.free_volume, 100.0 - 4.0 * std::f64::consts::PI);
    }
}

/// The mean free path of a billiard is π times its area over its perimeter, or in space 4 times its volume over its area.
#[test]
fn a_lorentz_gas_has_the_mean_free_path_of_a_billiard() {
    use std::f64::consts::PI;
    let cases =
        [(2, 20, PI * (400.0 - 20.0 * PI) / (40.0 * PI)), (3, 10, 4.0 * (1000.0 - 80.0 / 3.0 * PI) / (80.0 * PI))];
    for (dim, side, path) in cases {
        let species = "species = [{mass = inf, radius = 1, count = 20}, {radius = 0, count = 100}]";
        let keys = format!("dim = {dim}; box = {side}; start = 'random'; speed = 1; {species}; time = {}", 60.0 * path);
        let end = finished(scenario(&keys));
        assert!((100.0 * end.time / end.obstacle_hits as f64 / path - 1.0).abs() < 0.06, "{end}");
    }
}

/// Balls that are fixed where a fluid had them leave the others in that fluid's equilibrium.
#[test]
fn a_pinned_fluid_keeps_its_temperature_and_its_equation_of_state() {
    let keys = "balls = 500; density = 0.3; start = 'random'; time = 12; species = [{share = 4}, {mass = inf}]";
    let end = finished(scenario(keys));
    assert_eq!((end.balls, end.fixed_balls), (400, 100));
    assert!((end.temperature.unwrap() - 1.0).abs() < 1e-12 && end.energy_drift.unwrap().abs() < 1e-12);
    assert!((end.estimates.compressibility.unwrap().value / 3.98 - 1.0).abs() < 0.03, "{end}");
}

/// The system of DynamO's test of static spheres, in its plane. DynamO's mean free time counts all nine balls.
#[test]
fn a_ball_in_a_cup_of_fixed_balls_has_the_mean_free_time_of_dynamo() {
    let cup =
        [[0.6, 1.0], [-1.51, 1.0], [-2.51, 1.5], [-3.51, 2.0], [-3.51, 3.5], [1.6, 2.0], [2.0, 3.5], [-0.75, 0.5]];
    let rows: String = cup.iter().map(|[x, y]| format!("{},{},0,0,inf\n", x + 6.0, y + 2.0)).collect();
    let folder = Folder::new();
    folder.write("s.csv", format!("# box = 12 12\nx,y,vx,vy,mass\n6,6,0,0,1\n{rows}"));
    let end = finished(from_file(&folder, "s.csv", "gravity = 1; least_rebound = 1e-9; time = 869000"));
    assert!((9.0 * end.time / (2 * end.obstacle_hits) as f64 / 7.819_452_5 - 1.0).abs() < 0.005, "{end}");
    assert!(end.wall_hits == 0 && end.energy_drift.unwrap().abs() < 1e-9, "{end}");
    // The cup bears its weight.
    assert!((end.estimates.obstacle_force[0][1].unwrap().value + 1.0).abs() < 1e-3);
}

#[test]
fn fixed_balls_may_overlap_each_other_and_the_walls_and_count_once_in_the_volume() {
    let folder = Folder::new();
    let fixed = "4,5,0,0,2,inf\n6,5,0,0,2,inf\n0,0,0,0,1,inf\n";
    folder.write(
        "s.csv",
        format!("# box = 10 10\n# boundary = periodic wall\nx,y,vx,vy,radius,mass\n{fixed}5,9,0.1,0,0.5,1"),
    );
    let add = "decision = [{time = 1, action = 'add', count = 20, position = [5, 5]}]";
    let (frame, end) = on_every_engine(&from_file(&folder, "s.csv", &format!("gravity = 1; restitution = 0.5; {add}")));
    let (pi, lens) = (std::f64::consts::PI, 8.0 * 0.5f64.acos() - 12f64.sqrt());
    assert!((end.free_volume - (100.0 - 8.0 * pi + lens - pi / 2.0)).abs() < 0.02, "{}", end.free_volume);
    assert_eq!(frame.ids, Some((0..24).collect()));
    assert!(gaps(&frame).all(|(_, b, gap)| b < 3 || gap > -1e-12) && end.obstacle_hits > 100);
}

#[test]
fn every_format_that_holds_masses_and_a_summary_keep_balls_fixed() {
    let folder = Folder::new();
    let line = "run --balls 30 --dim 2 --time 1 --threads 1 --set species=[{},{mass=inf}]";
    let first = folder.json(&format!("{line} --output s.csv"));
    folder.write("s.json", first.to_string());
    assert_eq!(folder.json("run s.json")["digest"], first["digest"]);
    for name in ["t.csv", "t.xyz", "t.gsd", "t.dump", "t.data"] {
        folder.run(&format!("convert s.csv {name}")).ends(0, &[]);
        let again = folder.json(&format!("run {name} --time 1 --threads 1"));
        assert_eq!([&again["balls"], &again["fixed_balls"]], [15, 15], "{name}");
    }
    // A species of a file can be fixed where it is, or set free.
    assert_eq!(folder.json("run s.csv --time 1 --set species=[{name='A',mass=inf},{name='B',mass=2}]")["balls"], 15);
}

#[test]
fn dynamos_fixed_colliders_are_fixed_balls() {
    let species = |kind: &str, id: u32| {
        format!("<Species Name='S{id}' {kind}><IDRange Type='Ranged' Start='{id}' End='{id}'/></Species>")
    };
    let file = |kind: &str| {
        let text = format!(
            "<DynamOconfig><Simulation><SimulationSize x='9' y='9' z='9'/><BC Type='PBC'/><Genus>{}{}</Genus>\
             <Interactions><Interaction Type='HardSphere' Diameter='1'><IDPairRange Type='All'/></Interaction>\
             </Interactions></Simulation><ParticleData><Pt Static='Static'><P x='0' y='0' z='0'/><V x='0' y='0' z='0'/></Pt>\
             <Pt><P x='2' y='0' z='0'/><V x='-1' y='0' z='0'/></Pt></ParticleData></DynamOconfig>",
            species(kind, 0),
            species("Type='Point' Mass='1'", 1)
        );
        text.replace('\'', "\"")
    };
    let folder = Folder::new();
    for kind in ["Type='FixedCollider'", "Type='Point' Mass='inf'"] {
        folder.write("s.xml", file(kind));
        let (frame, _) = on_every_engine(&from_file(&folder, "s.xml", "time = 3"));
        assert_eq!(frame.positions, [[4.5; 3], [7.5, 4.5, 4.5]]);
    }
    folder.write("s.xml", file("Type='Point' Mass='1'"));
    assert_says(&refusal(&from_file(&folder, "s.xml", "")), &["static particles", "FixedCollider"]);
}

#[test]
fn what_fixed_balls_cannot_do_is_refused_by_name() {
    let cases: [(&str, &str, &[&str]); 9] = [
        ("1,1,1,0,0.5,inf", "", &["ball 1 (line 5)", "large finite mass"]),
        ("3,5,1,0,0.5,1", "", &["ball 1 overlaps the fixed ball 0"]),
        ("1,1,1,0,0.5,1\n1,1.5,0,0,0.5,1", "", &["ball 1 (line 5) and ball 2 (line 6) overlap"]),
        ("1,1,1,0,0.5,-inf", "", &["line 5", "finite"]),
        ("1,1,0,0,6,inf", "", &["fixed ball 1 is wider"]),
        ("1,14,0,0,1,inf", "boundary = 'wall'", &["fixed ball 1 is outside"]),
        ("1,1,1,0,0.5,1", "density = 0.1", &["cannot move its fixed balls"]),
        ("1,1,1,0,0.5,1", "engine = {kind = 'stepped', dt = 0.1}", &["exact engine"]),
        ("1,1,1,0,0.5,1", "boundary = 'wall'; wall.x_high = {travel = 4, speed = 1}", &["x = 6", "fixed ball"]),
    ];
    let folder = Folder::new();
    for (rows, keys, words) in cases {
        folder.write("s.csv", format!("{POST}{rows}\n"));
        assert_says(&refusal(&from_file(&folder, "s.csv", keys)), words);
    }
    let add = "balls = 20; species = [{mass = inf}, {}]; decision = [{time = 1, action = 'add'}]";
    assert_says(&refusal(&scenario(add)), &["`A`, which is fixed"]);
}
