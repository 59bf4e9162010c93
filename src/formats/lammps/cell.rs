//! The box of a dump: its bounds, and what the flag of each face makes of them.

use super::{READ_AS_DISKS, is_slab, set_bounds};
use crate::formats::Frame;
use crate::formats::fault::{Fault, Parsed};
use crate::formats::geometry::{is_upright, sides_of_cell};
use crate::formats::text::{Digits, Lines, words};
use crate::formats::twins::Law;

#[derive(Clone, Copy, PartialEq)]
enum Face {
    Periodic,
    Fixed,
    /// The bound follows the outermost centre, and is no wall.
    ShrinkWrapped,
    /// The bound is where the user put it, until a centre pushes it out.
    Minimum,
}

pub(super) struct Cell {
    bounds: [[f64; 2]; 3],
    /// Old dumps have no flags.
    faces: Option<[[Face; 2]; 3]>,
    digits: Digits,
}

impl Cell {
    pub fn read(lines: &mut Lines, title: &[String]) -> Parsed<Cell> {
        let face = |letter| match letter {
            b'f' => Some(Face::Fixed),
            b's' => Some(Face::ShrinkWrapped),
            b'm' => Some(Face::Minimum),
            _ => None,
        };
        let pair = |flag: &String| match *flag.as_bytes() {
            [b'p', b'p'] | [b'p'] => Some([Face::Periodic; 2]),
            [both] => Some([face(both)?; 2]),
            [low, high] => Some([face(low)?, face(high)?]),
            _ => None,
        };
        let faces = title.iter().filter_map(pair).collect::<Vec<_>>().try_into().ok();
        let mut cell = Cell { bounds: [[0.0; 2]; 3], faces, digits: Digits::default() };
        for axis in 0..3 {
            let line = lines.require("the bounds of the box")?;
            cell.bounds[axis] = match cell.digits.read_all(&words(line.text)).map_err(|it| it.at(line.number))?[..] {
                [low, high] => [low, high],
                [low, high, tilt] if is_upright(tilt, high - low) => [low, high],
                [_, _, _] => return Err(Fault::triclinic().at(line.number)),
                [x, y, z, origin] => {
                    let mut edges = [0.0; 9];
                    edges[3 * axis..][..3].copy_from_slice(&[x, y, z]);
                    [origin, origin + sides_of_cell(&edges).map_err(|fault| fault.at(line.number))?[axis]]
                }
                _ => return Err(line.expected("the low and high bound of the box")),
            };
        }
        Ok(cell)
    }

    /// How a coordinate of the second kind (`u`, `s`, both or neither) follows from one of the first.
    pub fn law(&self, axis: usize, kinds: [&str; 2], images: Option<usize>) -> Option<Law> {
        let [low, high] = Some(self.bounds[axis]).filter(|[low, high]| low < high)?;
        let [(from, old), (to, unit)] =
            kinds.map(|kind| if kind.contains('s') { (low, high - low) } else { (0.0, 1.0) });
        let unwrapped = kinds.map(|kind| kind.contains('u'));
        Some(Law::Coordinate {
            scale: old / unit,
            offset: (from - to) / unit,
            period: if unwrapped[0] == unwrapped[1] { 0.0 } else { (high - low) / unit },
            turns: images.filter(|_| unwrapped == [false, true]),
            slack: 2.0 * (self.digits.precision() + f64::from(f32::EPSILON) * (high - low)) / unit,
        })
    }

    /// Turns fractions of the box into lengths, along the axes that are `scaled`.
    pub fn unscale(&self, frame: &mut Frame, scaled: [bool; 3]) {
        if scaled == [false; 3] {
            return;
        }
        let mut longest = if scaled[..frame.dim].contains(&false) { 1.0 } else { 0.0 };
        for axis in (0..frame.dim).filter(|&axis| scaled[axis]) {
            let [low, high] = self.bounds[axis];
            frame.positions.iter_mut().for_each(|position| position[axis] = low + position[axis] * (high - low));
            longest = (high - low).max(longest);
        }
        frame.precision.position = (frame.precision.position + f64::EPSILON) * longest;
    }

    /// Sets the images along each axis for which there are `unwrapped` coordinates.
    pub fn count_images(&self, frame: &mut Frame, unwrapped: &[Vec<f64>; 3]) {
        for axis in (0..frame.dim).filter(|&axis| !unwrapped[axis].is_empty()) {
            let [low, high] = self.bounds[axis];
            let images = frame.images.get_or_insert_with(|| vec![[0; 3]; frame.positions.len()]);
            for ((image, position), far) in images.iter_mut().zip(&frame.positions).zip(&unwrapped[axis]) {
                image[axis] = ((far - position[axis]) / (high - low)).round() as i32;
            }
        }
    }

    pub fn apply(mut self, frame: &mut Frame) -> Parsed<()> {
        let slack = frame.precision.position + self.digits.precision();
        let hugs_the_centres = |axis: usize| {
            let ((least, most), [low, high]) = (frame.extent(axis), self.bounds[axis]);
            (least - low).abs() <= slack && (most - high).abs() <= slack
        };
        let periodic = self.faces.map(|faces| faces.map(|[low, _]| low == Face::Periodic));
        let slab = periodic.is_none_or(|periodic| periodic[2]) && is_slab(frame, self.bounds[2]);
        let dim = if slab { 2 } else { frame.dim };
        let unbounded = match self.faces {
            Some(faces) => faces[..dim].iter().all(|&pair| pair == [Face::ShrinkWrapped; 2]),
            None => (0..dim).all(hugs_the_centres),
        };
        if unbounded {
            frame.notes.push("BOX BOUNDS is only the extent of the balls, so the file is read as having no box".into());
        } else {
            (0..dim).for_each(|axis| self.make_room(frame, axis, slack));
            set_bounds(frame, self.bounds);
            frame.periodic = periodic;
            frame.precision.length = 2.0 * self.digits.precision();
        }
        if dim < frame.dim {
            frame.notes.push(READ_AS_DISKS.into());
            return frame.flatten();
        }
        if dim == 2 && !slab {
            frame.notes.push("read as 2-D: no column holds z".into());
        }
        frame.flatten_if_thin()
    }

    /// Moves the bounds that follow the centres to just outside the balls.
    fn make_room(&mut self, frame: &mut Frame, axis: usize, slack: f64) {
        let is_open = |pair: &[Face; 2]| pair.contains(&Face::ShrinkWrapped) || pair.contains(&Face::Minimum);
        let Some(faces) = self.faces.map(|faces| faces[axis]).filter(is_open) else { return };
        let (before, (least, most), margin) = (self.bounds[axis], frame.extent(axis), 2.0 * frame.half_depth());
        for (side, outward, outermost) in [(0, -1.0, least), (1, 1.0, most)] {
            let beyond = |x: f64| outward * (x - before[side]);
            let cuts =
                |row: usize| beyond(frame.positions[row][axis]) + frame.radius(row) > slack + frame.precision.radius;
            let moves = match faces[side] {
                Face::ShrinkWrapped => beyond(outermost) + margin > 0.0,
                Face::Minimum => (0..frame.count()).any(cuts),
                // A face with a centre on it was no wall.
                Face::Fixed | Face::Periodic => beyond(outermost) >= -slack,
            };
            if moves && frame.count() > 0 {
                self.bounds[axis][side] = outermost + outward * margin;
            }
        }
        let name = ["x", "y", "z"][axis];
        frame.notes.push(if self.bounds[axis] == before {
            format!("the box may grow along {name} in LAMMPS; walls are set at its bounds")
        } else {
            format!("the box is shrink-wrapped along {name}; walls are set just outside the balls")
        });
    }
}
