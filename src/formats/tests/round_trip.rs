//! What is written reads back, and a trajectory that is cut back and continued has the same bytes.

use std::fs;

use super::{Dice, assert_refused, parse, state};
use crate::files::replace;
use crate::formats::{Bonds, Format, Frame, Species, TrajectoryWriter, losses, read_all, to_bytes};

fn random_frame(seed: u64, count: usize) -> Frame {
    let mut dice = Dice::new(seed);
    let dim = 2 + seed as usize % 2;
    let mut vector = |low, high| std::array::from_fn(|axis| if axis < dim { dice.between(low, high) } else { 0.0 });
    let lengths = vector(20.0, 30.0);
    let positions = (0..count).map(|_| vector(0.0, 20.0)).collect();
    let velocities = (0..count).map(|_| vector(-3.0, 3.0)).collect();
    let images = (0..count).map(|_| vector(-9.0, 9.0).map(|turns: f64| turns as i32)).collect();
    let names = [["a", "b"], ["Ar", "Kr"], ["1", "3"], ["sand", "gravel"]][dice.below(4)];
    let first_id = dice.below(2) as u32;
    Frame {
        dim,
        lengths: Some(lengths),
        periodic: Some(std::array::from_fn(|axis| axis < dim && dice.below(2) == 0)),
        time: Some(dice.between(0.0, 1e3)),
        positions,
        velocities: Some(velocities),
        radii: Some((0..count).map(|_| dice.between(1e-7, 0.5)).collect()),
        masses: Some((0..count).map(|_| dice.between(0.1, 1e9)).collect()),
        ids: Some((0..count as u32).map(|row| 3 * row + first_id).collect()),
        species: Some(Species {
            index: (0..count as u32).map(|row| row % 2).collect(),
            names: names.map(String::from).into(),
        }),
        images: Some(images),
        ..Frame::default()
    }
}

/// The same with spins, and with bonds of three types.
fn random_molecules(seed: u64, count: usize) -> Frame {
    let (frame, mut dice) = (random_frame(seed, count), Dice::new(!seed));
    let mut spin =
        |_| std::array::from_fn(|axis| if axis < frame.first_spin_axis() { 0.0 } else { dice.between(-9.0, 9.0) });
    let spins = Some((0..count).map(&mut spin).collect());
    let types = [
        (Some([dice.between(0.0, 1e-6), dice.between(1.0, 2.0)]), None),
        (None, Some("side".into())),
        (Some([1.0, 2.0]), None),
    ];
    let mut pair = |_| {
        Some(dice.below(count)).map(|a| [a, (a + 1 + dice.below(count - 1)) % count].map(|row| row as u32)).unwrap()
    };
    let bonds = types.map(|(length, name)| Bonds { pairs: (0..3).map(&mut pair).collect(), length, name }).into();
    Frame { spins, bonds, ..frame }
}

fn through(format: Format, frame: &Frame) -> Frame {
    state(parse(to_bytes(format, frame)))
}

fn assert_close(found: &[f64], expected: &[f64], tolerance: impl Fn(f64) -> f64) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance(b.abs())), "{found:?} {expected:?}");
}

#[test]
fn text_formats_keep_every_bit() {
    for seed in 0..40 {
        let frame = random_frame(seed, 20);
        for format in [Format::Csv, Format::Xyz] {
            assert_eq!(through(format, &frame), frame, "{format}");
        }
        let mut dump = through(Format::LammpsDump, &frame);
        if losses(Format::LammpsDump, &frame).unwrap().concat().contains("species names") {
            let names =
                std::mem::replace(&mut dump.species.as_mut().unwrap().names, frame.species.clone().unwrap().names);
            assert_eq!(names, ["1", "2"]);
        }
        assert_eq!(dump, frame);
        let data = through(Format::LammpsData, &frame);
        assert_close(data.masses.as_ref().unwrap(), frame.masses.as_ref().unwrap(), |mass| f64::EPSILON * mass);
        assert_eq!(Frame { masses: frame.masses.clone(), ..data }, frame);
        let sph = through(Format::Sph, &frame);
        assert_eq!(
            (sph.dim, sph.lengths, sph.positions, sph.radii),
            (frame.dim, frame.lengths, frame.positions, frame.radii)
        );
    }
}

#[test]
fn gsd_keeps_everything_to_single_precision() {
    for seed in 0..20 {
        let frame = random_frame(seed, 20);
        let single = |value: f64| f64::from(value as f32);
        let all_single = |column: &Option<Vec<f64>>| Some(column.iter().flatten().copied().map(single).collect());
        let back = through(Format::Gsd, &frame);
        assert_close(back.positions.as_flattened(), frame.positions.as_flattened(), |_| 1e-6);
        let expected = Frame {
            positions: back.positions.clone(),
            velocities: Some(frame.velocities.iter().flatten().map(|velocity| velocity.map(single)).collect()),
            radii: all_single(&frame.radii),
            masses: all_single(&frame.masses),
            ..frame
        };
        assert_eq!(back, expected);
    }
}

#[test]
fn spins_and_bonds_come_back() {
    for seed in 0..20 {
        let frame = random_molecules(seed, 20);
        for format in [Format::Csv, Format::Xyz] {
            assert_eq!(through(format, &frame), Frame { bonds: Vec::new(), ..frame.clone() }, "{format}");
        }
        assert_eq!(through(Format::LammpsDump, &frame).spins, frame.spins);
        assert_eq!(Frame { masses: frame.masses.clone(), ..through(Format::LammpsData, &frame) }, frame);
        let gsd = through(Format::Gsd, &frame);
        assert_eq!(gsd.bonds, frame.bonds);
        assert_close(gsd.spins.unwrap().as_flattened(), frame.spins.unwrap().as_flattened(), |rate| 2e-7 * rate);
    }
}

#[test]
fn gsd_positions_lie_inside_the_box_as_hoomd_requires() {
    let positions = vec![[10f64.next_down(), -1.0, 12.0]];
    let back = through(Format::Gsd, &Frame { dim: 3, lengths: Some([10.0; 3]), positions, ..Frame::default() });
    assert!(back.positions[0][0] < 10.0);
    assert_eq!((&back.positions[0][1..], back.images), (&[9.0, 2.0][..], Some(vec![[0, -1, 1]])));
}

#[test]
fn what_a_frame_lacks_is_not_made_up_and_no_balls_is_a_state() {
    let bare =
        Frame { dim: 3, positions: vec![[-1.0, 2.0, 3.0], [4.0, 5.0, 7.0]], ids: Some(vec![1, 2]), ..Frame::default() };
    for format in [Format::Csv, Format::Xyz, Format::LammpsDump] {
        assert_eq!(through(format, &bare), bare, "{format}");
    }
    for format in [Format::Csv, Format::Xyz, Format::LammpsDump, Format::LammpsData, Format::Sph, Format::Gsd] {
        for empty in [random_frame(0, 0), random_frame(1, 0)] {
            let back = through(format, &empty);
            assert_eq!((back.count(), back.dim, back.lengths), (0, empty.dim, empty.lengths), "{format}");
        }
    }
}

#[test]
fn a_format_says_what_it_cannot_hold() {
    let disks = Frame { periodic: Some([true, false, false]), ..random_frame(0, 5) };
    let said = |format, frame: &Frame| losses(format, frame).unwrap().concat();
    assert!(
        ["velocities", "masses", "walls", "ids", "time"].iter().all(|lost| said(Format::Sph, &disks).contains(lost))
    );
    assert!(["periodic", "not square", "divided by"].iter().all(|lost| said(Format::Algs4, &disks).contains(lost)));
    assert!(said(Format::Gsd, &disks).contains("float32"));
    assert_eq!(said(Format::Csv, &disks) + &said(Format::Xyz, &disks), "");
    assert!(losses(Format::Csv, &Frame { radii: Some(vec![0.5]), ..disks.clone() }).is_err());
    assert!(losses(Format::Algs4, &random_frame(1, 5)).is_err());
    assert!(losses(Format::Gsd, &Frame { masses: Some(vec![1e300; 5]), ..disks.clone() }).is_err());

    let unit = disks.lengths.map(|[x, y, _]| x.max(y)).unwrap();
    assert_eq!(through(Format::Algs4, &disks).positions[3], disks.positions[3].map(|x| x / unit));
}

#[test]
fn our_own_vtk_is_refused_as_what_it_is() {
    for format in [Format::Vtk, Format::Vtp] {
        assert_refused(to_bytes(format, &random_frame(1, 3)), &["this is VTK", ".csv"]);
    }
}

#[test]
fn a_species_name_never_becomes_a_formula_or_a_second_field() {
    let species = Some(Species { index: vec![0, 1], names: vec!["=1+1".into(), "a, b".into()] });
    let frame = Frame { species, ..random_frame(0, 2) };
    for format in [Format::Csv, Format::Xyz, Format::LammpsData] {
        assert_eq!(through(format, &frame).species.unwrap().names, ["type1", "type2"]);
        assert!(losses(format, &frame).unwrap().concat().contains("species names"));
    }
}

#[test]
fn a_trajectory_continued_from_any_mark_has_the_bytes_of_an_unbroken_one() {
    let folder = temp_dir::TempDir::new().unwrap();
    // Enough frames for a GSD index to outgrow its place twice.
    let frames: Vec<Frame> = (0..20).map(|step| random_frame(2 * step + 1, 4)).collect();
    let molecules: Vec<Frame> = (0..20).map(|step| random_molecules(2 * step + 1, 4)).collect();
    for name in ["t.gsd", "t.xyz", "t.dump", "t.sph", "t.csv", "t.xyz.gz", "bonded.gsd"] {
        let frames = if name.starts_with("bonded") { &molecules } else { &frames };
        let path = folder.path().join(name);
        let format = Format::from_extension(&path).unwrap();
        let mut writer = TrajectoryWriter::create(&path, format).unwrap();
        let mut stops = Vec::new();
        for frame in frames {
            stops.push((writer.sync().unwrap(), fs::read(&path).unwrap()));
            writer.append(frame).unwrap();
        }
        let unbroken = fs::read(&path).unwrap();
        let back: Vec<Frame> = read_all(&path, None).unwrap().map(Result::unwrap).collect();
        assert_eq!(back.len(), frames.len(), "{name}");
        assert_close(back[19].positions.as_flattened(), frames[19].positions.as_flattened(), |_| 1e-6);

        let mut dice = Dice::new(2);
        for (done, (mark, bytes_then)) in stops.iter().enumerate() {
            let killed_at = bytes_then.len() + dice.below(unbroken.len() - bytes_then.len());
            fs::write(&path, &unbroken[..killed_at]).unwrap();
            let mut writer = TrajectoryWriter::reopen(&path, format, *mark).unwrap();
            assert!(fs::read(&path).unwrap() == *bytes_then, "{name} cut back to frame {done}");
            frames[done..].iter().for_each(|frame| writer.append(frame).unwrap());
            assert!(fs::read(&path).unwrap() == unbroken, "{name} continued from frame {done}");
        }

        let (mark, bytes_then) = &stops[5];
        for foreign in [bytes_then[..bytes_then.len() - 1].to_vec(), vec![b'x'; unbroken.len()]] {
            fs::write(&path, &foreign).unwrap();
            assert!(TrajectoryWriter::reopen(&path, format, *mark).is_err());
            assert!(fs::read(&path).unwrap() == foreign);
        }
    }
}

#[test]
fn a_failed_write_leaves_the_old_file_and_no_other() {
    let folder = temp_dir::TempDir::new().unwrap();
    let path = folder.path().join("state.csv");
    fs::write(&path, "old").unwrap();
    let disk_fills =
        |out: &mut dyn std::io::Write| out.write_all(b"new").and(Err(std::io::ErrorKind::StorageFull.into()));
    assert!(replace(&path, disk_fills).is_err());
    assert_eq!((fs::read_to_string(&path).unwrap().as_str(), fs::read_dir(folder.path()).unwrap().count()), ("old", 1));
}
