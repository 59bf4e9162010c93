//! The two text formats of LAMMPS, and the conventions that they share.

mod cell;
pub(super) mod data;
pub(super) mod dump;
mod styles;
mod topology;

use super::Frame;
use super::species::Labels;

/// LAMMPS numbers its atom types from 1.
fn types(frame: &Frame) -> Labels<'_> {
    let is_type = |name: &str| !name.starts_with(['0', '+']) && name.parse::<u16>().is_ok();
    Labels::new(frame, is_type, |index| (index + 1).to_string())
}

/// What is added to every id, since LAMMPS has no atom 0.
pub(super) fn id_offset(frame: &Frame) -> u64 {
    u64::from(frame.part.is_some_and(|part| part.has_id_zero) || (0..frame.count()).any(|ball| frame.id(ball) == 0))
}

/// Whether an image count is beyond the ten bits in which LAMMPS keeps it.
pub(super) fn overflows(image: &[i32; 3]) -> bool {
    image.iter().any(|turns| !(-512..512).contains(turns))
}

/// Whether some id is beyond the 31 bits in which LAMMPS keeps it.
pub(super) fn overflows_ids(frame: &Frame) -> bool {
    frame.ids.iter().flatten().max().is_some_and(|&id| u64::from(id) + id_offset(frame) > i32::MAX as u64)
}

/// Whether these bounds of z hold disks. LAMMPS's files have no flag for 2-D, but by convention span -0.5 to 0.5.
fn is_slab(frame: &Frame, bounds: [f64; 2]) -> bool {
    frame.is_flat() && (bounds == [-0.5, 0.5] || bounds == [-frame.half_depth(), frame.half_depth()])
}

const READ_AS_DISKS: &str = "read as 2-D: the balls lie in one plane of a thin box";

/// The low and high bound of each axis. A 2-D box is a slab about z = 0.
fn bounds(frame: &Frame) -> [[f64; 2]; 3] {
    std::array::from_fn(|axis| match frame.lengths {
        _ if axis == frame.dim => [-frame.half_depth(), frame.half_depth()],
        Some(lengths) => [0.0, lengths[axis]],
        None => {
            let (low, high) = frame.extent(axis);
            [low - frame.half_depth(), high + frame.half_depth()]
        }
    })
}

fn set_bounds(frame: &mut Frame, bounds: [[f64; 2]; 3]) {
    frame.set_box(bounds.map(|[low, _]| low), bounds.map(|[low, high]| high - low));
}
