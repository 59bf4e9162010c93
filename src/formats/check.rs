//! The checks that every frame passes on its way in, whatever its format.

use super::Frame;
use super::fault::{Fault, Parsed};
use super::frame::MAX_BALLS;

/// Refuses a count beyond the limit. Readers still allocate only for the balls that they find.
pub(super) fn count(declared: u64) -> Parsed<usize> {
    usize::try_from(declared).ok().filter(|&count| count <= MAX_BALLS).ok_or_else(|| {
        Fault::new(format!("the file declares {declared} balls, and the limit is {MAX_BALLS}; is the count right?"))
    })
}

impl Frame {
    /// Holds a frame that a program has put together to what a file's would meet.
    pub(crate) fn check(&self) -> crate::Result<()> {
        let refuse = |why: &str| Err(crate::Error::file(why));
        if !self.is_well_formed() {
            return refuse("a frame needs a dim of 2 or 3, and one entry a ball in each of its columns");
        }
        let mut vectors = self.positions.iter().chain(self.velocities.iter().flatten());
        if self.dim == 2 && vectors.any(|vector| vector[2] != 0.0) {
            return refuse("a frame of disks needs 0 as the third component of every position and velocity");
        }
        if self.dim == 2 && self.spins.iter().flatten().any(|spin| spin[..2] != [0.0; 2]) {
            return refuse("a frame of disks needs 0 as the first two components of every spin");
        }
        frame(self).map_err(|fault| fault.in_file("the frame".as_ref()))
    }
}

pub(super) fn frame(frame: &Frame) -> Parsed<()> {
    if let Some(lengths) = frame.lengths
        && !lengths[..frame.dim].iter().all(|side| side.is_finite() && *side > 0.0)
    {
        return Err(Fault::new(format!("the box has sides {:?}; each must be positive", &lengths[..frame.dim])));
    }
    if frame.time.is_some_and(|time| !time.is_finite()) {
        return Err(Fault::new("the time must be a finite number"));
    }
    (0..frame.count()).try_for_each(|row| {
        flaw(frame, row).map_or(Ok(()), |flaw| Err(blame(frame, row, format!("ball {} has {flaw}", frame.id(row)))))
    })?;
    frame.check_bonds()?;
    distinct_ids(frame)
}

fn flaw(frame: &Frame, row: usize) -> Option<String> {
    let (position, velocity) = (frame.positions[row], frame.velocity(row));
    let (radius, mass) = (frame.radius(row), frame.mass(row));
    if !frame.spin(row).iter().all(|rate| rate.is_finite()) {
        Some(format!("spin {:?}; it must be finite", frame.spin(row)))
    } else if !position.iter().all(|x| x.is_finite()) {
        Some(format!("position {position:?}; it must be finite"))
    } else if !velocity.iter().all(|v| v.is_finite()) {
        Some(format!("velocity {velocity:?}; it must be finite"))
    } else if !(radius.is_finite() && radius >= 0.0) {
        Some(format!("radius {radius:?}; a radius must be finite and cannot be negative"))
    } else if mass.is_nan() || mass <= 0.0 {
        Some(format!("mass {mass:?}; a mass must be positive, or inf for a fixed ball"))
    } else {
        None
    }
}

fn distinct_ids(frame: &Frame) -> Parsed<()> {
    let Some(ids) = frame.ids.as_ref().filter(|ids| !ids.is_sorted_by(|a, b| a < b)) else { return Ok(()) };
    let mut rows: Vec<(u32, u32)> = ids.iter().copied().zip(0..).collect();
    rows.sort_unstable();
    match rows.array_windows().find(|[a, b]| a.0 == b.0) {
        Some(&[(id, first), (_, second)]) => {
            let first = frame.name_ball(first as usize);
            Err(blame(frame, second as usize, format!("duplicate id {id}, already used by {first}; ids must differ")))
        }
        None => Ok(()),
    }
}

fn blame(frame: &Frame, row: usize, message: String) -> Fault {
    match frame.lines.get(row) {
        Some(&line) => Fault::new(message).at(line),
        None => Fault::new(message),
    }
}
