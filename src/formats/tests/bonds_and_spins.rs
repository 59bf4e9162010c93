//! The samples named `chain` hold the same four beads. In the GSD sample, which the `gsd` package wrote, they are turned.

use super::{assert_refused, dump, parse, sample, sample_text};
use crate::formats::{Bonds, Format, Frame, TrajectoryWriter, losses, read_all, to_bytes};

pub const SPINS: [[f64; 3]; 4] = [[1.0, 2.0, 3.0], [0.0, -0.5, 0.0], [0.0; 3], [0.25, 0.0, -4.0]];

fn pairs(frame: &Frame) -> Vec<Vec<[u32; 2]>> {
    frame.bonds.iter().map(|bonds| bonds.pairs.clone()).collect()
}

#[test]
fn a_gsd_file_gives_bonds_by_type_and_spins_along_the_axes_of_the_box() {
    let frame = parse(sample("chain.gsd"));
    let short = Bonds { pairs: vec![[0, 1], [2, 3]], length: None, name: Some("short".into()) };
    assert_eq!(frame.bonds, [short, Bonds { pairs: vec![[1, 2]], length: Some([0.75, 1.125]), name: None }]);
    let spins = frame.spins.unwrap();
    assert!(spins.as_flattened().iter().zip(SPINS.as_flattened()).all(|(a, b)| (a - b).abs() < 2e-6), "{spins:?}");
    assert_eq!(frame.notes, [""; 0]);
}

/// The sample with other rows under Atoms, in which `#` stands for a bead's id and `@` for its position.
fn in_style(comment: &str, row: &str) -> String {
    let text = sample_text("chain.data");
    let (head, tail) = (text.split_once("Atoms").unwrap().0, text.split_once("Bonds").unwrap().1);
    let beads = [("12", "-1 -1 0"), ("11", "1 -1 0"), ("14", "1 1 0"), ("13", "-1 1 0.5")];
    let rows = beads.map(|(id, position)| row.replace('#', id).replace('@', position)).join("\n");
    format!("{head}Atoms {comment}\n\n{rows}\n\nBonds{tail}")
}

#[test]
fn every_atom_style_with_bonds_gives_the_same_beads() {
    let full = parse(sample("chain.data"));
    assert_eq!(pairs(&full), [vec![[0, 1], [2, 3]], vec![[1, 2]]]);
    assert_eq!((&full.positions, &full.masses), (&parse(sample("chain.xml")).positions, &Some(vec![2.5; 4])));
    assert!(full.notes.concat().contains("force field is not used: `bond coeffs`"));
    for (comment, row, radius) in [
        ("# bond", "# 7 1 @", None),
        ("# molecular", "# 7 1 @ 0 0 0", None),
        ("", "# 7 1 @", None),
        ("", "# 7 1 0 @ 0 0 0", None),
        ("# hybrid sphere bond", "# 1 @ 2 3 7", Some(1.0)),
        ("# hybrid bond sphere", "# 1 @ 7 2 3 0 0 0", Some(1.0)),
        ("# hybrid full sphere", "# 1 @ 7 0 2 3", Some(1.0)),
        ("# hybrid", "# 1 @ 0.5 3 7", Some(0.25)),
        ("# hybrid", "# 1 @ 7 0.5 1.5", Some(0.25)),
        ("# hybrid", "# 1 @ 1 1 1", Some(0.5)),
        ("# bpm/sphere", "# 7 1 2 3 @", Some(1.0)),
    ] {
        let frame = parse(in_style(comment, row));
        let expected = (&full.positions, &full.bonds, &full.ids, radius.map(|radius| vec![radius; 4]));
        assert_eq!((&frame.positions, &frame.bonds, &frame.ids, frame.radii), expected, "{comment}: {row}");
    }
    assert_refused(in_style("# hybrid", "# 1 @ 1 1 7"), &["ambiguous", "hybrid sphere bond"]);
    assert_refused(in_style("# hybrid sphere dipole", "# 1 @ 1 1 0 0 0 1"), &["atom style", "dipole"]);
    assert_refused(in_style("# full", "# 7 1 -0.5 @"), &["line 24", "charges"]);
}

#[test]
fn a_wrong_bond_is_refused_with_its_line() {
    for (from, to, words) in [
        ("2 2 11 14", "2 2 11 15", ["line 32", "no atom has the id 15"]),
        ("2 2 11 14", "2 3 11 14", ["line 32", "none of the 2 bond types"]),
        ("2 2 11 14", "2 2 11 11", ["line 32", "bonded to itself"]),
        ("3 bonds", "999999999 bonds", ["line 33", "ends before the last bond"]),
        ("3 bonds", "99999999999 bonds", ["line 29", "limits"]),
        ("3 bonds", "2 bonds", ["line 33", "count too small"]),
        ("0 angles", "2 angles", ["line 7", "does not model angles"]),
        ("\nBonds\n\n1 1 12 11\n2 2 11 14\n3 1 14 13", "", ["3 bonds", "no Bonds section"]),
        ("Masses", "Bond Type Labels\n1 a\n2 length_2_1\nMasses", ["length_2.0_1.0", "longer"]),
    ] {
        assert_refused(sample_text("chain.data").replacen(from, to, 1), &words);
    }
}

#[test]
fn spins_are_read_under_their_usual_names_and_units() {
    let spin = |text: &str| parse(text).spins.unwrap_or_else(|| panic!("{text}"))[0];
    for titles in ["wx,wy,wz", "omega_x,Omega_Y,omega_z", "Angular Velocity.X,Angular Velocity.Y,Angular Velocity.Z"] {
        assert_eq!(spin(&format!("x,y,z,{titles}\n0,0,0,1,2,3\n")), SPINS[0]);
    }
    assert_eq!(spin(&dump("x y z omegaz omegax omegay", &["1 1 1 3 1 2"])), SPINS[0]);
    assert_eq!(spin("1\nProperties=pos:R:3:angular_velocity:R:3\n0 0 0 1 2 3\n"), SPINS[0]);
    assert_eq!(spin("x,y,omega\n0,0,3\n"), [0.0, 0.0, 3.0]);
    let turn = std::f64::consts::TAU;
    for (speed, unit, expected) in
        [("m/s", "rad/s", 30.0), ("m/ms", "1/s", 0.03), ("m/s", "rpm", 0.5 * turn), ("m/s", "deg/s", turn / 12.0)]
    {
        let found = spin(&format!("x (m),y (m),vx ({speed}),vy ({speed}),wz ({unit})\n0,0,0,0,30\n"))[2];
        assert!((found / expected - 1.0).abs() < 1e-15, "{unit}: {found}");
    }
}

#[test]
fn spins_that_make_no_sense_are_left_out_and_the_balls_are_read() {
    for (text, why) in [
        ("x,y,wz\n0,0,1\n1,1,nan\n", "`nan` on line 3"),
        ("x,y,wx,wy\n0,0,1,1\n1,1,1,1\n", "not one for each axis"),
        ("x,y,wz,omega_z\n0,0,1,1\n1,1,1,1\n", "not one for each axis"),
        ("x,y,wx,wy,wz\n0,0,0,0,1\n1,1,1,0,1\n", "ball 1 (line 3) is a disk"),
        ("x,y,z,wz\n0,0,0,1\n1,1,1,1\n", "only one column"),
        ("x,y,wz (kg)\n0,0,1\n1,1,1\n", "unit"),
    ] {
        let frame = parse(text);
        assert_eq!((frame.count(), &frame.spins), (2, &None), "{text}");
        assert!(frame.spin_fault.unwrap().contains(why) && frame.notes.concat().contains(why), "{text}");
    }
}

#[test]
fn a_format_says_that_it_loses_bonds_spins_and_laws() {
    let frame = parse(sample("chain.xml"));
    for &format in Format::ALL.iter().filter(|&&format| losses(format, &frame).is_ok()) {
        let said = losses(format, &frame).unwrap().concat();
        assert!(said.contains("potentials") && said.contains("thermostat"), "{said}");
        let (keeps_bonds, keeps_spins) = match format {
            Format::Vtk | Format::Vtp | Format::Pvd => {
                (false, memchr::memmem::find(&to_bytes(format, &frame), b"angular_velocity").is_some())
            }
            _ => {
                Some(parse(to_bytes(format, &frame))).map(|back| (back.bonds == frame.bonds, back.has_spin())).unwrap()
            }
        };
        assert_eq!((said.contains("bonds"), said.contains("spins")), (!keeps_bonds, !keeps_spins), "{format}");
    }
    let astray = Frame { bonds: vec![Bonds { pairs: vec![[0, 4]], ..Bonds::default() }], ..frame };
    assert!(losses(Format::LammpsData, &astray).unwrap_err().to_string().contains("rows 0 and 4"));
}

#[test]
fn a_gsd_frame_inherits_neither_bonds_nor_spins() {
    let folder = temp_dir::TempDir::new().unwrap();
    let (path, mut ring) = (folder.path().join("t.gsd"), parse(sample("chain.xml")));
    ring.bonds[0].pairs.push([0, 3]);
    let plain = Frame { bonds: Vec::new(), spins: None, ..ring.clone() };
    for frames in [[&ring, &plain, &ring], [&plain, &ring, &plain]] {
        let mut writer = TrajectoryWriter::create(&path, Format::Gsd).unwrap();
        frames.iter().for_each(|frame| writer.append(frame).unwrap());
        let back = read_all(&path, None).unwrap().map(Result::unwrap).map(|it| (it.has_spin(), it.bonds));
        assert!(back.eq(frames.map(|it| (it.has_spin(), it.bonds.clone()))));
    }
}

#[test]
fn molecules_are_numbered_in_the_order_of_their_first_balls() {
    let bonds = vec![Bonds { pairs: vec![[6, 4], [5, 2], [4, 3], [6, 0]], ..Bonds::default() }];
    assert_eq!(Frame { positions: vec![[0.0; 3]; 8], bonds, ..Frame::default() }.molecules(), [0, 1, 2, 0, 0, 2, 0, 3]);
}
