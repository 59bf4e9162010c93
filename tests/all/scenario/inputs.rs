//! Starting from a state file.

use super::*;
use crate::binary::Folder;

/// A scenario of these keys that starts from a CSV file of these rows, in which `;` ends a line.
fn from_rows(folder: &Folder, rows: &str, keys: &str) -> Scenario {
    folder.write("in.csv", rows.replace(';', "\n"));
    from_file(folder, "in.csv", keys)
}

fn from_file(folder: &Folder, name: &str, keys: &str) -> Scenario {
    let mut scenario = scenario(keys);
    scenario.input = Some(folder.path(name));
    scenario
}

#[test]
fn an_overlap_of_float32_rounding_is_repaired_with_a_note() {
    let folder = Folder::new();
    for second in ["2.9999999", "2.999999761581421"] {
        let input =
            from_rows(&folder, &format!("x,y,z;2,2,2;{second},2,2;0.49999997,5,5"), "box = 8; boundary = 'wall'");
        let (frame, notes) = first(&input);
        assert_says(&notes, &["2 overlap(s)", "repaired"]);
        assert!(least_gap(&frame) >= 0.0 && (frame.positions[1][0] - 3.0).abs() < 1e-6);
        assert_eq!(frame.radii.unwrap(), [0.5; 3]);
        assert!(on_every_engine(&input).1.wall_hits > 0);
    }
}

#[test]
fn touching_balls_are_left_exactly_where_they_are() {
    let folder = Folder::new();
    let rows = "x,y,vx,vy;1,5,1,0;3,5,0,0;4,5,0,0;5,5,0,0;6,5,0,0;7,5,0,0";
    let cradle = from_rows(&folder, rows, "box = 20; time = 3");
    let (start, notes) = first(&cradle);
    assert!(!notes.contains("repaired") && start.positions[2] == [4.0, 5.0, 0.0]);
    let (end, summary) = on_every_engine(&cradle);
    assert_eq!((summary.collisions, end.velocities.unwrap()[5]), (5, [1.0, 0.0, 0.0]));
}

#[test]
fn a_real_overlap_is_refused_with_both_balls_and_the_depth_or_regrown_on_request() {
    let folder = Folder::new();
    for (rows, boundary, parts) in [
        (
            "id,x,y;7,2,2;3,6,6;9,2.75,2",
            "periodic",
            ["ball 7 (line 2)", "ball 9 (line 4)", "by 0.25", "`radius = 0.3749`"],
        ),
        ("x,y;0.25,2;7.5,2", "periodic", ["ball 0", "ball 1", "by 0.25", "across a periodic face"]),
        ("x,y;3,3;3,3", "wall", ["ball 0", "ball 1", "by 1", "`regrow`"]),
        ("x,y;0.5,3;7.9,3", "wall", ["ball 1 (line 3)", "0.4 outside a wall", "along x", "`box = 8.9,8`"]),
    ] {
        let mut input = from_rows(&folder, rows, &format!("box = 8; boundary = '{boundary}'; time = 2"));
        assert_says(&refusal(&input), &parts);
        input.regrow = true;
        let (frame, _) = first(&input);
        assert!(least_gap(&frame) >= 0.0 && frame.radii.unwrap().iter().all(|&radius| radius == 0.5), "{rows}");
        on_every_engine(&input);
    }
}

#[test]
fn regrowing_keeps_ids_masses_and_velocities() {
    let folder = Folder::new();
    let row = |i: usize| format!("{},{},{},{i},0,{}", 100 - i, 0.8 * (i % 7) as f64, 0.8 * (i / 7) as f64, i + 1);
    let rows = format!("id,x,y,vx,vy,mass;{}", (0..49).map(row).collect::<Vec<_>>().join(";"));
    let (frame, _) = first(&from_rows(&folder, &rows, "box = 8; regrow = true"));
    assert!(least_gap(&frame) > 0.0);
    assert_eq!((frame.id(0), frame.masses.unwrap()[0], frame.velocities.unwrap()[0]), (52, 49.0, [48.0, 0.0, 0.0]));
}

#[test]
fn a_file_with_no_box_gets_walls_and_a_flat_one_holds_disks() {
    let folder = Folder::new();
    let rows = "x,y,z;-3,7,0;-2,7,0;0,7,2;4,7,-1";
    let (frame, notes) = first(&from_rows(&folder, rows, ""));
    assert_says(&notes, &["no box", "walls", "every y is the same"]);
    assert_eq!((frame.dim, frame.lengths, frame.periodic), (2, Some([8.5, 4.5, 0.0]), Some([false; 3])));
    assert_eq!(frame.positions[0], [0.75, 1.75, 0.0]);
    assert_eq!(first(&from_rows(&folder, rows, "dim = 3")).0.dim, 3);
    assert_says(&refusal(&from_rows(&folder, "x,y,z;0,0,0;2,2,2", "dim = 2")), &["one plane"]);
    assert_says(&refusal(&from_rows(&folder, rows, "balls = 5")), &["holds 4 balls"]);
}

#[test]
fn a_density_rescales_the_box_of_a_file_both_ways() {
    let folder = Folder::new();
    folder.json("run --balls 100 --density 0.3 --time 1 --output fluid.csv");
    for density in [0.1, 0.55] {
        let (frame, _) = first(&from_file(&folder, "fluid.csv", &format!("density = {density}")));
        assert!((packing(&frame) - density).abs() < 1e-14 && least_gap(&frame) > 0.0);
        assert_eq!(frame.radii.unwrap(), [0.5; 100]);
    }
}

#[test]
fn species_of_a_scenario_size_those_of_a_file() {
    let folder = Folder::new();
    folder.write("in.xyz", "2\n\nAr 0 0 0\nHe 1 1 1\n");
    let (frame, _) = first(&from_file(&folder, "in.xyz", "species = [{name = 'He', radius = 0.1, mass = 4}]"));
    assert_eq!((frame.radii.unwrap(), frame.masses.unwrap()), (vec![0.5, 0.1], vec![1.0, 4.0]));
    assert_says(&refusal(&from_file(&folder, "in.xyz", "species = [{name = 'Ne'}]")), &["Ar or He"]);
}

#[test]
fn what_we_write_is_admitted_again() {
    let folder = Folder::new();
    for (name, line) in [
        ("bed", "--balls 60 --start sediment --restitution 0.5 --time 12"),
        ("jam", "--balls 40 --start jammed --set growth.rate=0.05"),
    ] {
        folder.json(&format!("run {line} --output {name}.csv"));
        folder.run(&format!("convert {name}.csv {name}.gsd"));
        assert!(!first(&from_file(&folder, &format!("{name}.csv"), "")).1.contains("repaired"));
        assert!(least_gap(&first(&from_file(&folder, &format!("{name}.gsd"), "time = 1e-6")).0) > -1e-11);
    }
    assert_says(&refusal(&from_file(&folder, "jam.gsd", "")), &["jammed", "`density = 0.61`"]);
}

#[test]
fn a_dense_fluid_far_from_the_origin_of_a_float32_file_is_repaired() {
    let folder = Folder::new();
    folder.json("run --balls 20000 --dim 2 --density 0.7 --aspect 2000:1 --time 1 --output wide.gsd");
    let mut run = Run::start(&from_file(&folder, "wide.gsd", "time = 0")).unwrap();
    assert_says(&run.take_notes().join(" "), &["repaired by moving"]);
    assert!(run.finish().unwrap().min_gap.unwrap() > -1e-10);
}
