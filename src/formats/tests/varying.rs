//! What varies between the frames of a trajectory survives its conversion.

use super::{Dice, dump, dump_in, names, parse};
use crate::formats::{Format, Frame, TrajectoryWriter, read_all};

fn converted(text: &str, format: Format) -> Vec<Frame> {
    let folder = temp_dir::TempDir::new().unwrap();
    let [input, output] = ["input", "output"].map(|name| folder.path().join(name));
    std::fs::write(&input, text).unwrap();
    let mut writer = TrajectoryWriter::create(&output, format).unwrap();
    read_all(&input, None).unwrap().for_each(|frame| writer.append(&frame.unwrap()).unwrap());
    read_all(&output, None).unwrap().map(Result::unwrap).collect()
}

#[test]
fn the_box_the_count_the_types_and_the_images_of_every_frame_survive() {
    for seed in 0..30 {
        let mut dice = Dice::new(seed);
        let (mut text, mut expected) = (String::new(), Vec::new());
        for _ in 0..5 {
            let (side, count) = (8 + dice.below(4), dice.below(3));
            let balls: Vec<_> = (0..count).map(|_| (1 + dice.below(3), 1 + side * dice.below(2))).collect();
            let rows: Vec<_> = balls.iter().map(|(kind, x)| format!("{kind} {x} 2 3")).collect();
            let rows: Vec<_> = rows.iter().map(String::as_str).collect();
            text += &dump_in(&format!("pp pp pp\n0 {side}\n0 8\n0 8"), "type xu yu zu", &rows);
            expected.push((side, balls));
        }
        for format in [Format::Xyz, Format::LammpsDump, Format::Gsd] {
            let found = converted(&text, format).into_iter().map(|frame| {
                let side = frame.lengths.unwrap()[0];
                let ball = |row: usize| {
                    let kind = frame.species.as_ref().map_or("1", |all| &all.names[all.index[row] as usize]);
                    let image = frame.images.as_ref().map_or(0, |images| images[row][0]);
                    (kind.parse().unwrap(), (frame.positions[row][0] + f64::from(image) * side) as usize)
                };
                (side as usize, (0..frame.count()).map(ball).collect::<Vec<_>>())
            });
            assert_eq!(found.collect::<Vec<_>>(), expected, "{format}, seed {seed}");
        }
    }
}

#[test]
fn a_species_keeps_its_lammps_type_in_a_frame_that_lacks_another() {
    let frames = converted("2\n8 8 8\na 1 1 1 0.5\nb 3 3 3 0.5\n1\n8 8 8\nb 3 3 3 0.5\n", Format::LammpsDump);
    assert_eq!(names(&frames[1]), ["2"]);
}

#[test]
fn a_gsd_frame_never_inherits_a_column_of_the_first() {
    let head = "1\nLattice=\"8 0 0 0 8 0 0 0 8\" Properties=pos:R:3";
    let text = format!("{head}:velo:R:3:mass:R:1:radius:R:1\n1 1 1 3 0 0 5 2\n{head}\n2 2 2\n");
    let last = converted(&text, Format::Gsd).pop().unwrap();
    assert_eq!((last.velocities, last.masses, last.radii), (Some(vec![[0.0; 3]]), Some(vec![1.0]), Some(vec![0.5])));
}

#[test]
fn velocities_that_a_gsd_frame_takes_from_the_first_are_noted() {
    let folder = temp_dir::TempDir::new().unwrap();
    let path = folder.path().join("run.gsd");
    let frame = parse("# box = 8 8 8\nx,y,z,vx,vy,vz\n1,1,1,2,0,0\n");
    let mut writer = TrajectoryWriter::create(&path, Format::Gsd).unwrap();
    (0..2).for_each(|_| writer.append(&frame).unwrap());
    let mut bytes = std::fs::read(&path).unwrap();
    assert_eq!(parse(&bytes).notes.iter().filter(|note| note.contains("frame 0")).count(), 0);

    // An entry of the index has 32 bytes, with its name's number at 28. Name 0 is the step, and name 9 the velocity.
    let index = u64::from_le_bytes(bytes[8..16].try_into().unwrap()) as usize;
    let entry = bytes[index..].chunks_mut(32).find(|entry| entry[0] == 1 && entry[28] == 9).unwrap();
    entry[28] = 0;
    let last = parse(&bytes);
    assert_eq!(last.velocities, frame.velocities);
    assert!(last.notes.concat().contains("particles/velocity is taken from frame 0"));
}

#[test]
fn types_that_share_an_element_are_told_apart_in_every_frame_even_where_one_is_alone() {
    let frame = |rows| dump("type element x y z", rows);
    let text = frame(&["1 C 1 1 1"]) + &frame(&["1 C 1 1 1", "2 C 3 3 3"]) + &frame(&["2 C 3 3 3"]);
    assert_eq!(converted(&text, Format::Gsd).iter().map(names).collect::<Vec<_>>(), [&["1"][..], &["1", "2"], &["2"]]);
}
