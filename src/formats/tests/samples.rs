//! Each reader against its format's definition.

use std::f64::consts::PI;

use super::{assert_refused, dump_in, parse, sample, sample_text, state};
use crate::formats::{Frame, ReadOptions, Species, read_bytes};

fn species(index: [u32; 3], names: [&str; 2]) -> Option<Species> {
    Some(Species { index: index.into(), names: names.map(String::from).into() })
}

fn three_balls() -> Frame {
    Frame {
        dim: 3,
        lengths: Some([10.0, 8.0, 6.0]),
        periodic: Some([true, true, false]),
        time: Some(2.5),
        positions: vec![[1.25, 2.5, 3.5], [5.5, 4.25, 1.5], [8.75, 6.5, 4.5]],
        velocities: Some(vec![[0.5, -1.5, 0.25], [-0.75, 0.5, 1.5], [0.25, 0.75, -0.5]]),
        radii: Some(vec![0.5, 0.25, 0.5]),
        masses: Some(vec![2.5, 0.5, 2.5]),
        ids: Some(vec![7, 3, 9]),
        species: species([0, 1, 0], ["1", "2"]),
        ..Frame::default()
    }
}

#[test]
fn every_sample_reads_as_the_balls_that_it_describes() {
    for name in ["three.csv", "three.xyz", "three.dump"] {
        assert_eq!(state(parse(sample(name))), three_balls(), "{name}");
    }
    let periodic = Frame { periodic: Some([true; 3]), time: None, ids: None, ..three_balls() };
    let sph = Frame { velocities: None, masses: None, species: species([0, 1, 0], ["a", "b"]), ..periodic.clone() };
    assert_eq!(state(parse(sample("three.sph"))), sph);
    let gsd = Frame { species: species([0, 1, 0], ["big", "small"]), ..periodic.clone() };
    assert_eq!(state(parse(sample("three.gsd"))), gsd);
    let dynamo = Frame { ids: Some(vec![0, 1, 2]), species: species([1, 0, 1], ["small", "big"]), ..periodic };
    assert_eq!(state(parse(sample("three.xml"))), dynamo);
}

#[test]
fn a_data_file_gives_masses_from_densities_and_velocities_by_id() {
    let frame = state(parse(sample("three.data")));
    let masses = frame.masses.clone().unwrap();
    assert!(masses.iter().zip([PI, PI / 4.0, PI]).all(|(mass, expected)| (mass - expected).abs() < 1e-15));
    let (images, species) = (Some(vec![[0; 3], [1, 0, 0], [0; 3]]), species([0, 1, 0], ["big", "small"]));
    assert_eq!(frame, Frame { masses: Some(masses), images, species, periodic: None, time: None, ..three_balls() });

    let atomic = parse(
        "t\n\n2 atoms\n2 atom types\n0 4 xlo xhi\n0 4 ylo yhi\n0 4 zlo zhi\n\nMasses\n\n1 3\n2 5\n\nAtoms\n\n1 2 1 1 1\n2 1 2 2 2\n",
    );
    assert_eq!((atomic.masses, atomic.radii), (Some(vec![5.0, 3.0]), None));
}

#[test]
fn algs4_is_disks_in_a_walled_unit_square() {
    let frame = parse(sample("two.txt"));
    assert_eq!((frame.dim, frame.lengths, frame.periodic), (2, Some([1.0, 1.0, 0.0]), Some([false; 3])));
    assert_eq!(frame.positions, [[0.25, 0.5, 0.0], [0.75, 0.5, 0.0]]);
    assert_eq!(frame.velocities.unwrap(), [[0.01, 0.0, 0.0], [-2.5e-4, 0.0, 0.0]]);
    assert_eq!((frame.radii.unwrap(), frame.masses.unwrap()), (vec![0.05, 0.1], vec![1.0, 2.5]));
}

#[test]
fn a_frame_is_chosen_from_either_end() {
    let dump = sample("three.dump");
    let frame = |frame| read_bytes(&dump, "input", ReadOptions { format: None, frame });
    assert!(frame(None).unwrap().notes.concat().contains("last of 2 frames"));
    assert_eq!([0, 1, -1, -2].map(|index| frame(Some(index)).unwrap().count()), [1, 3, 3, 1]);
    for index in [2, -3, i64::MAX, i64::MIN] {
        assert!(frame(Some(index)).unwrap_err().to_string().contains("holds 2 frames"));
    }
    let scaled = frame(Some(0)).unwrap();
    assert_eq!((scaled.positions, scaled.images), (vec![[2.5, 4.0, 3.0]], Some(vec![[0, -1, 0]])));
}

#[test]
fn a_trajectory_cut_short_gives_its_last_whole_frame() {
    let dump = sample_text("three.dump");
    let frame = parse(&dump[..dump.len() - 60]);
    assert_eq!(frame.count(), 1);
    assert!(frame.notes.concat().contains("ends inside frame 1"));
}

fn dump(flags: &str, z_bounds: &str, rows: &str) -> Frame {
    parse(dump_in(&format!("{flags}\n0 4\n0 4\n{z_bounds}"), "x y z radius", &rows.lines().collect::<Vec<_>>()))
}

#[test]
fn disks_are_recognised_in_formats_that_have_only_three_dimensions() {
    let flat = "1 1 0 0.1\n3 3 0 0.1\n";
    assert_eq!(dump("pp pp pp", "-0.5 0.5", flat).lengths, Some([4.0, 4.0, 0.0]));
    assert_eq!(dump("pp pp pp", "-2 2", flat).dim, 3);
    assert_eq!(dump("pp pp pp", "-0.5 0.5", "1 1 0 0.1\n3 3 0.2 0.1\n").dim, 3);
    assert_eq!(parse("1\n4 4 0\na 1 1 0 0.5\n").dim, 2);
    assert_eq!(parse("1\nLattice=\"4 0 0 0 4 0 0 0 0\"\nH 1 1 0\n").dim, 2);
}

#[test]
fn bounds_that_only_follow_the_centres_are_no_walls() {
    let corners = "0 0 0 0.5\n4 4 4 0.5\n";
    assert_eq!(dump("", "0 4", corners).lengths, None);
    assert_eq!(dump("ss ss ss", "0 4", corners).lengths, None);
    assert_eq!(dump("", "0 5", corners).lengths, Some([4.0, 4.0, 5.0]));
    let open_top = dump("pp pp fs", "0 4", corners);
    assert_eq!((open_top.lengths, open_top.positions[0][2]), (Some([4.0, 4.0, 6.0]), 1.0));
}

#[test]
fn three_numbers_in_a_plain_comment_are_the_box_if_it_holds_the_balls() {
    assert_eq!(parse("1\n10 10 10\n0 1 2 3\n").lengths, Some([10.0; 3]));
    assert_eq!(parse("1\n10 10 10\n0 -4 2 3\n").positions, [[1.0, 7.0, 8.0]]);
    assert_eq!(parse("1\n100 0.5 2\n0 1 2 3\n").lengths, None);
    assert_eq!(parse("1\n\nAr 1 2 3\n").positions, [[1.0, 2.0, 3.0]]);
}

#[test]
fn precision_follows_the_digits_and_the_float_width() {
    let precision = |rows: &str| parse(format!("x,y\n{rows}\n")).precision.position;
    let near = |value: f64, expected: f64| (value / expected - 1.0).abs() < 0.05;
    assert!(near(precision("12.345,0.001\n1.000,2.500"), 5e-4));
    // Six digits are too few to show that the numbers were never float32.
    assert!(near(precision("79.2661,0.00123456\n1.5,2e-05"), 5e-5 + 79.2661 * f64::from(f32::EPSILON)));
    assert!(near(precision("1.234567890123,2.000000000000"), 5e-13));
    assert!(near(precision(&format!("{},1", f64::from(2.7f32))), 2.7 * f64::from(f32::EPSILON)));
    assert!(precision("1,1\n1.9,1.25") < 1e-15 && precision("100.0,1\n100.9,1") < 1e-13);
    assert!(near(parse(sample("three.gsd")).precision.position, 3.75 * f64::from(f32::EPSILON)));
}

#[test]
fn a_feature_that_is_not_modelled_is_refused_by_name() {
    for (name, from, to, feature) in [
        ("three.xyz", "0.0 8.0", "1.0 8.0", "triclinic"),
        ("three.dump", "5.0 0.0", "5.0 1.0", "triclinic"),
        ("three.data", "0.0 xy", "0.1 xy", "triclinic"),
        ("three.sph", "10.0 8.0 6.0", "10 0 0 1 8 0 0 0 6", "triclinic"),
        ("three.data", "0 bonds", "2 angles", "angles"),
        ("three.data", "# sphere", "# dipole", "`dipole`"),
        ("three.data", "Velocities", "Pair Coeffs", "pair coeffs"),
        ("three.dump", "fx", "shapex", "aspherical"),
        ("three.xml", "HardSphere", "Lines", "Lines"),
        ("three.xml", "PBC", "LE", "`LE`"),
        ("three.xml", "Newtonian", "NewtonianGravity", "NewtonianGravity"),
        ("three.xml", "<Locals/>", "<Locals><Local Type=\"Wall\"/></Locals>", "Wall"),
        ("three.xml", "Elasticity=\"1\"", "Elasticity=\"0.9\"", "Elasticity"),
    ] {
        assert_refused(sample_text(name).replacen(from, to, 1), &["does not model", feature, "line "]);
    }
    let mut gsd = sample("three.gsd");
    let shape = memchr::memmem::find(&gsd, b"Sphere").unwrap();
    gsd[shape..][..6].copy_from_slice(b"Cuboid");
    assert_refused(gsd, &["does not model", "Cuboid"]);
}

#[test]
fn a_wrong_value_is_refused_with_its_line() {
    for (name, from, to, words) in [
        ("three.csv", "5.5,", "NaN,", ["line 6", "not a finite number"]),
        ("three.csv", "5.5,", "1e999,", ["line 6", "not a finite number"]),
        ("three.csv", "5.5,", ",", ["line 6", "missing"]),
        ("three.csv", "5.5,", "5,5,", ["line 6", "11 fields"]),
        ("three.csv", "0.25,0.5,2\n", "-0.25,0.5,2\n", ["line 6", "radius -0.25"]),
        ("three.csv", "0.25,0.5,2\n", "0.25,0,2\n", ["line 6", "mass 0"]),
        ("three.csv", "9,8.75", "7,8.75", ["line 7", "duplicate id 7, already used by ball 7 (line 5)"]),
        ("three.csv", "9,8.75", "-9,8.75", ["line 7", "out of range"]),
        ("three.csv", "10 8 6", "10 -8 6", ["box", "positive"]),
        ("three.csv", "vz", "w", ["3-D", "vz"]),
        ("three.sph", "3\n", "4\n", ["line 5", "after 3 of 4 balls"]),
        ("three.sph", "3\n", "2\n", ["line 5", "count of balls too small"]),
        ("three.sph", "3\n", "999999999\n", ["line 5", "after 3 of 999999999 balls"]),
        ("three.sph", "3\n", "99999999999999\n", ["line 1", "limit"]),
        ("two.txt", "2\n", "1\n", ["line 3", "count too small"]),
        ("three.data", "3 -0.75", "4 -0.75", ["line 25", "no atom has the id 4"]),
        ("three.xml", "y=\"0.25\"", "y=\"nan\"", ["line 24", "not a finite number"]),
    ] {
        assert_refused(sample_text(name).replacen(from, to, 1), &words);
    }
}
