//! `regrow` on measured beds.

use super::*;
use crate::binary::Folder;

fn regrown(folder: &Folder, centres: &[[f64; 3]], sides: [f64; 3], keys: &str) -> (Frame, String) {
    let rows: String = centres.iter().map(|[x, y, z]| format!("{x},{y},{z}\n")).collect();
    let [x, y, z] = sides;
    folder.write("bed.csv", format!("# box = {x} {y} {z}\nx,y,z\n{rows}"));
    let mut scenario = scenario(&format!("regrow = true; {keys}"));
    scenario.input = Some(folder.path("bed.csv"));
    first(&scenario)
}

/// A jammed packing, given 1% of room, whose centres were then measured to 2% of a diameter. And its box.
fn bed() -> (Vec<[f64; 3]>, [f64; 3]) {
    let (frame, _) = first(&scenario("balls = 200; start = 'jammed'; [growth]; pressure = 1e3; rate = 0.1"));
    let error = |n: usize| 0.02 * (1e3 * (n * n) as f64).sin();
    let measured = |(ball, x): (usize, &[f64; 3])| std::array::from_fn(|d| 1.01 * x[d] + error(3 * ball + d));
    (frame.positions.iter().enumerate().map(measured).collect(), frame.lengths.unwrap().map(|side| 1.01 * side))
}

#[test]
fn a_measured_bed_stays_where_it_is_and_the_note_says_how_far_it_moved() {
    let (folder, (centres, sides)) = (Folder::new(), bed());
    let moves = |keys: &str| {
        let (frame, notes) = regrown(&folder, &centres, sides, keys);
        assert!(least_gap(&frame) > 0.0 && frame.radii.iter().flatten().all(|&radius| radius == 0.5));
        let mut moves: Vec<_> = centres.iter().zip(&frame.positions).map(|(&a, &b)| distance(&frame, a, b)).collect();
        moves.sort_by(f64::total_cmp);
        let said =
            |before: &str| notes.split_once(before).unwrap().1.split(' ').next().unwrap().parse::<f64>().unwrap();
        let (median, most) = (moves[100], moves[199]);
        assert!(
            (said("median of ") / median - 1.0).abs() < 0.01 && (said("diameters, and ") / most - 1.0).abs() < 0.01
        );
        (median, most)
    };
    let (median, most) = moves("");
    assert!(median < 0.02 && most < 0.06, "{median}, {most}");
    assert!(moves("version = 1").0 > 2.0 * median, "version 1 still grows them");
}

#[test]
fn a_pressed_column_rises_by_its_overlaps_and_a_free_ball_stays_put() {
    let mut centres: Vec<_> = (0..100).map(|ball| [2.0, 2.0, 0.499 + 0.998 * f64::from(ball)]).collect();
    centres.push([3.25, 2.0, 7.0]);
    let (frame, _) = regrown(&Folder::new(), &centres, [5.0, 5.0, 120.0], "boundary = 'wall'; dim = 3");
    for (ball, x) in frame.positions[..100].iter().enumerate() {
        assert!((0.0..0.05).contains(&(x[2] - (0.5 + ball as f64))), "{ball}: {x:?}");
    }
    assert!(least_gap(&frame) >= 0.0 && frame.positions[100] == centres[100]);
}

#[test]
fn balls_that_cannot_part_where_they_are_are_grown_and_the_note_says_so() {
    let row: Vec<_> = (0..6).map(|ball| [0.5 + 0.8 * f64::from(ball), 2.0, 2.0]).collect();
    for (centres, side) in [(row, 5.0), (vec![[2.0; 3]; 200], 9.0)] {
        let (frame, notes) = regrown(&Folder::new(), &centres, [side; 3], "boundary = 'wall'; dim = 3");
        assert!(least_gap(&frame) >= 0.0);
        assert_says(&notes, &["no room", "grown back", "median"]);
    }
}
