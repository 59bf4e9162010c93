//! Cuts a polygon into triangles. A plain fan would cover the notches of one that is not convex.

use crate::formats::fault::{Fault, Parsed};
use crate::physics::vector::{Vector, add, dot};
use crate::space::mesh::{Triangle, normal};

/// The most corners of a polygon that is not convex, whose cutting takes up to cubic time.
const MAX_CORNERS: usize = 2000;

/// Uses up `outline`, which has at least three corners.
pub(super) fn cut(outline: &mut Vec<Vector>, triangles: &mut Vec<Triangle>) -> Parsed<()> {
    let up = fan(outline).fold([0.0; 3], |sum, triangle| add(sum, normal(&triangle)));
    let turn = |triangle: Triangle| dot(normal(&triangle), up);
    if fan(outline).any(|triangle| turn(triangle) <= 0.0) {
        if outline.len() > MAX_CORNERS {
            let message = format!("a face that is not convex may have {MAX_CORNERS} corners at most; export triangles");
            return Err(Fault::new(message));
        }
        clip_ears(outline, &turn, triangles);
    }
    triangles.extend(fan(outline));
    Ok(())
}

fn fan(outline: &[Vector]) -> impl Iterator<Item = Triangle> {
    outline[1..].windows(2).map(|side| [outline[0], side[0], side[1]])
}

/// Cuts off corners that hold no other, for as long as there are any.
fn clip_ears(outline: &mut Vec<Vector>, turn: &dyn Fn(Triangle) -> f64, triangles: &mut Vec<Triangle>) {
    let (mut at, mut failures) = (0, 0);
    while outline.len() > 3 && failures < outline.len() {
        let ear @ [a, b, c] = [0, 1, 2].map(|step| outline[(at + step) % outline.len()]);
        let holds =
            |&x: &Vector| !ear.contains(&x) && [[a, b, x], [b, c, x], [c, a, x]].iter().all(|&t| turn(t) >= 0.0);
        at = (at + 1) % outline.len();
        if turn(ear) > 0.0 && !outline.iter().any(holds) {
            triangles.push(ear);
            outline.remove(at);
            failures = 0;
        } else {
            failures += 1;
        }
    }
}
