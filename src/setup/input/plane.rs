//! Disks that were saved with three coordinates.

use crate::Result;
use crate::error::refuse;
use crate::formats::Frame;
use crate::setup::context::Setup;
use crate::setup::fit::AXES;

/// Makes a flat frame two-dimensional, if that is asked for or if its balls cannot be meant to leave their plane.
pub(super) fn choose_dimensions(setup: &mut Setup, frame: &mut Frame) -> Result<()> {
    let stated = setup.scenario.stated_dim();
    if frame.dim == 2 {
        if setup.scenario.dim == Some(3) {
            refuse!("it holds disks, but «dim» is 3: leave out «dim», or give the file a z column");
        }
        return Ok(());
    }
    let is_flat = |&d: &usize| {
        frame.positions.iter().all(|x| x[d] == frame.positions[0][d])
            && frame.velocities.iter().flatten().all(|v| v[d] == 0.0)
    };
    let Some(normal) = (0..3).rev().find(is_flat) else {
        if setup.scenario.dim == Some(2) {
            refuse!("its balls do not all lie and move in one plane, but «dim» is 2: leave out «dim»");
        }
        return Ok(());
    };
    let largest = frame.radii.as_ref().map(|radii| radii.iter().copied().fold(0.0, f64::max));
    let radius = setup.scenario.radius.or(largest).unwrap_or(setup.scenario.radius());
    let confined = match frame.lengths {
        _ if setup.scenario.lengths.is_some() => false,
        Some(lengths) => lengths[normal] <= 2.0 * radius,
        // Any three points lie in a plane.
        None => frame.velocities.is_none() && frame.count() > 3,
    };
    let axis = AXES[normal];
    if stated == Some(2) || (stated.is_none() && confined) {
        let kept = [usize::from(normal == 0), 1 + usize::from(normal < 2)];
        flatten(frame, kept);
        frame.flatten_spins(normal);
        let [x, y] = kept.map(|d| AXES[d]);
        setup
            .notes
            .push(format!("every {axis} is the same, so the balls are disks, with the file's {x} and {y} as x and y"));
    } else if stated.is_none() && frame.count() > 3 {
        setup.notes.push(format!("every {axis} is the same; the balls run as spheres, and with --dim 2 as disks"));
    }
    Ok(())
}

fn flatten(frame: &mut Frame, kept: [usize; 2]) {
    fn keep<'a, T: Copy + Default + 'a>(vectors: impl IntoIterator<Item = &'a mut [T; 3]>, kept: [usize; 2]) {
        vectors.into_iter().for_each(|vector| *vector = [vector[kept[0]], vector[kept[1]], T::default()]);
    }
    keep(frame.positions.iter_mut().chain(frame.velocities.iter_mut().flatten()).chain(&mut frame.lengths), kept);
    keep(frame.images.iter_mut().flatten(), kept);
    keep(&mut frame.periodic, kept);
    frame.dim = 2;
}
