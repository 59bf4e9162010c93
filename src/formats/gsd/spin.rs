//! Spin as HOOMD has it: a moment of inertia about each of a body's axes, and the momentum `2 q (0, L)` that is conjugate
//! to its orientation `q`, where `L` is the angular momentum along those axes.

use crate::formats::Frame;
use crate::physics::vector::{add_scaled, by_axis, cross, scale, square};

pub(super) const ANGMOM: &str = "particles/angmom";
pub(super) const INERTIA: &str = "particles/moment_inertia";
pub(super) const ORIENTATION: &str = "particles/orientation";

/// That of a solid sphere or disk. HOOMD does not turn a body about an axis whose moment is 0.
pub(super) fn inertia(frame: &Frame, row: usize) -> [f64; 3] {
    let moment =
        Some(frame.mass(row) * frame.radius(row) * frame.radius(row)).filter(|it| it.is_finite()).unwrap_or(0.0);
    if frame.dim == 2 { [0.0, 0.0, 0.5 * moment] } else { [0.4 * moment; 3] }
}

/// For a ball in the default orientation.
pub(super) fn angmom(frame: &Frame, row: usize) -> [f64; 4] {
    let (moments, spin) = (inertia(frame, row), frame.spin(row));
    std::array::from_fn(|part| part.checked_sub(1).map_or(0.0, |axis| 2.0 * moments[axis] * spin[axis]))
}

/// The angular velocity along the axes of the box.
fn angular_velocity([s, x, y, z]: [f64; 4], [t, u, v, w]: [f64; 4], moments: [f64; 3]) -> [f64; 3] {
    let norm = (s * s + square([x, y, z])).sqrt();
    let (s, axis, momentum) = (s / norm, scale([x, y, z], 1.0 / norm), [u, v, w]);
    let doubled = add_scaled(add_scaled(scale(momentum, s), axis, -t), cross(axis, momentum), -1.0);
    let own = by_axis(|d| if moments[d] > 0.0 { 0.5 * doubled[d] / moments[d] } else { 0.0 });
    let twist = scale(cross(axis, own), 2.0);
    add_scaled(add_scaled(own, twist, s), cross(axis, twist), 1.0)
}

/// Gives spins to a frame that has its sizes and dimensions, from chunks that have a row for each ball.
pub(super) fn set(frame: &mut Frame, momenta: &[f64], moments: Option<Vec<f64>>, orientations: Option<Vec<f64>>) {
    if momenta.iter().all(|&part| part == 0.0) {
        return;
    }
    let Some(moments) = moments.filter(|moments| moments.iter().any(|&moment| moment != 0.0)) else {
        return frame.doubt_spins(format!("the file has {ANGMOM} and no {INERTIA}"));
    };
    let (momenta, moments) = (momenta.as_chunks().0, moments.as_chunks().0);
    let orientation = |row: usize| orientations.as_ref().map_or([1.0, 0.0, 0.0, 0.0], |all| all.as_chunks().0[row]);
    let mut spins: Vec<_> =
        (0..frame.count()).map(|row| angular_velocity(orientation(row), momenta[row], moments[row])).collect();
    if let Some(row) = spins.iter().position(|spin| !spin.iter().all(|rate| rate.is_finite())) {
        return frame.doubt_spins(format!("{ANGMOM} and {ORIENTATION} give ball {} no finite spin", frame.id(row)));
    }
    // HOOMD turns disks about z alone, whatever their other moments are.
    spins.iter_mut().filter(|_| frame.dim == 2).for_each(|spin| *spin = [0.0, 0.0, spin[2]]);
    let first_axis = frame.first_spin_axis();
    let differs =
        |row: usize| (first_axis..3).any(|d| (moments[row][d] - inertia(frame, row)[d]).abs() > 1e-4 * moments[row][d]);
    if (0..frame.count()).any(differs) {
        frame
            .notes
            .push(format!("{INERTIA} is not that of solid balls, so they keep their spins but not their energy"));
    }
    frame.spins = Some(spins);
}
