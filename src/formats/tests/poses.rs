//! The files of rigid bodies.

use super::{Dice, assert_refused, assert_says, resaved, sample_text};
use crate::formats::Format;
use crate::formats::poses::{BodyRow, Poses, header, read_bytes};

fn read(text: impl AsRef<[u8]>, frame: Option<i64>) -> crate::Result<(Poses, String)> {
    let mut notes = Vec::new();
    read_bytes(text.as_ref(), frame, &mut notes).map(|poses| (poses, notes.concat()))
}

#[test]
fn every_frame_comes_back_with_its_bits_and_one_that_is_cut_within_a_row_does_not() {
    let mut dice = Dice::new(5);
    let mut body = |id| {
        let [position, velocity, spin] = [(); 3].map(|()| [(); 3].map(|()| dice.between(-9.0, 9.0)));
        let (name, shape) = (format!("kind_{id}"), Some(("box".into(), [1.0, 2.0, 0.5])));
        BodyRow {
            id,
            name,
            position,
            orientation: [(); 4].map(|()| dice.between(-1.0, 1.0)),
            velocity,
            spin,
            mass: 2.5,
            shape,
        }
    };
    let cage = Some([9.0, 8.0, 7.0]);
    let frames = [0, 1, 2].map(|time| Poses { time: time.into(), cage, bodies: (time..5).map(&mut body).collect() });
    for format in [Format::Csv, Format::Xyz] {
        let text = frames.iter().fold(header(format).to_owned(), |text, frame| text + &frame.text(format));
        for text in resaved(&text).chain([text.replace(',', ";").replace('.', ",").into()]) {
            assert!((-3..3).zip(frames.iter().cycle()).all(|(at, frame)| read(&text, Some(at)).unwrap().0 == *frame));
            assert!(read(&text, Some(3)).is_err() && read(&text, Some(-4)).is_err());
        }
        let mut cut = (15..100).filter_map(|cut| read(&text[..text.len() - cut], None).ok());
        assert!(cut.all(|(poses, notes)| poses == frames[1] && notes.contains("ends inside frame 2")));
    }
}

#[test]
fn a_table_of_bodies_is_read_like_any_table_and_never_as_balls() {
    let (csv, xyz) = (sample_text("cage.csv"), sample_text("cage.xyz"));
    let (last, notes) = read(&xyz, None).unwrap();
    assert!(notes.contains("last of 2 frames") && last.bodies[1].spin == [0.0, 0.0, 1.5]);
    let rows: Vec<_> = csv.split_inclusive('\n').collect();
    let in_order = |order: &[usize]| order.iter().map(|&row| rows[row]).collect::<String>();
    let indexed = format!(",{}", rows.join("7,"));
    let with_units = csv.replacen('\n', "\ns,,,m,m,m,,,,,m/s,m/s,m/s,rad/s,rad/s,rad/s,kg,,m,m,m,m,m,m\n", 1);
    assert_says(read(with_units.replace("m,m\n", "m,cm\n"), None), &["`lz (cm)`", "units"]);
    for text in [in_order(&[0, 3, 1, 4, 2]), indexed, with_units, csv.replace('\n', ",\n")] {
        assert_eq!(read(&text, None).unwrap().0, last, "{text}");
    }
    assert!(read(in_order(&[0, 1, 2, 3]), None).unwrap().1.contains("falls from 2 to 1"));
    assert_says(read(csv.replace("kind", "note"), None), &["column `kind`"]);
    for text in [csv.replace("kind", "note"), csv.replace("shape", "note"), xyz.replace("shape", "note"), csv, xyz] {
        assert_refused(text, &["rigid bodies, not balls"]);
    }
}
