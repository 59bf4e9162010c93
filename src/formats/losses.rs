//! What each format cannot hold.

use super::geometry::{DEFAULT_MASS, DEFAULT_RADIUS};
use super::lammps::{self, data, dump};
use super::species::Labels;
use super::{Format, Frame, algs4, gsd, sph};
use crate::{Error, Result};

/// Notes on what `format` would lose of `frame`, or an error if it cannot hold the frame at all.
/// Call it on the first state, so that a run that cannot be saved never starts.
pub fn losses(format: Format, frame: &Frame) -> Result<Vec<String>> {
    check_holds(format, frame)?;
    let mut notes = Vec::new();
    let dropped = dropped(format, frame);
    if !dropped.is_empty() {
        notes.push(format!("{format} cannot hold: {}", dropped.join(", ")));
    }
    notes.extend(changed(format, frame).into_iter().map(|change| format!("{format} {change}")));
    notes.extend(lost_images(format, frame.images.iter().flatten().copied()));
    if format == Format::Sph {
        notes.extend(sph::notes(frame));
    }
    Ok(notes)
}

/// The note on image counts that are too large for `format`. They grow, so a run asks again at its end.
pub(crate) fn lost_images(format: Format, mut images: impl Iterator<Item = [i32; 3]>) -> Option<String> {
    (format == Format::LammpsData && images.any(|image| lammps::overflows(&image))).then(|| {
        format!(
            "{format} gets image counts outside -512 to 511, which LAMMPS wraps: its unwrapped positions will be wrong"
        )
    })
}

/// Gives the note on a later frame of a trajectory that lacks columns of `first`, which GSD cannot leave out.
pub(crate) fn filled_in(format: Format, first: &Frame) -> impl Fn(&Frame) -> Option<String> + use<> {
    let stated = |frame: &Frame| [frame.velocities.is_some(), frame.masses.is_some(), frame.radii.is_some()];
    let (count, had) = (first.count(), stated(first));
    move |frame| {
        let lacks =
            |column: usize| format == Format::Gsd && frame.count() == count && had[column] && !stated(frame)[column];
        let filled = present([(lacks(0), "velocity 0"), (lacks(1), "mass 1"), (lacks(2), "diameter 1")]).join(", ");
        (!filled.is_empty()).then(|| format!("{format} needs frame 0's columns in every frame: some get {filled}"))
    }
}

pub(super) fn check_holds(format: Format, frame: &Frame) -> Result<()> {
    if !frame.is_well_formed() {
        return Err(Error::output("a frame needs a dim of 2 or 3, and one entry a ball in each of its columns"));
    }
    frame.check_bonds().map_err(|fault| fault.in_file("the frame".as_ref()))?;
    let obstacle = match format {
        Format::Algs4 if frame.dim == 3 => "holds only disks, and this state is 3-D",
        Format::Gsd if !gsd::fits_single_precision(frame) => "holds float32, and this state is beyond its range",
        Format::Dynamo | Format::Xyzd => "is only read",
        _ => return Ok(()),
    };
    Err(Error::output(format!("{format} {obstacle}; write another format, such as .csv or .xyz")))
}

fn present<T>(candidates: impl IntoIterator<Item = (bool, T)>) -> Vec<T> {
    candidates.into_iter().filter_map(|(applies, item)| applies.then_some(item)).collect()
}

fn dropped(format: Format, frame: &Frame) -> Vec<&'static str> {
    let (is_sph, is_algs4) = (format == Format::Sph, format == Format::Algs4);
    let bare = is_sph || is_algs4;
    let has_axis = |periodic: bool| frame.periodic.is_some_and(|axes| axes[..frame.dim].contains(&periodic));
    let needs_box_for_boundary = matches!(format, Format::Xyz | Format::LammpsDump);
    let renamed = match format {
        Format::Sph => sph::labels(frame).renamed,
        Format::LammpsData => data::labels(frame).is_some_and(|labels| labels.renamed),
        Format::LammpsDump => dump::renames_species(frame),
        Format::Csv | Format::Xyz => Labels::words(frame).renamed,
        _ => false,
    };
    present([
        (is_sph && frame.velocities.is_some(), "velocities"),
        (bare && frame.spins.is_some(), "spins"),
        (!frame.bonds.is_empty() && !matches!(format, Format::Gsd | Format::LammpsData), "bonds"),
        (!frame.laws.potentials.is_empty(), "potentials"),
        (frame.laws.restitution.or(frame.laws.tangential_restitution).is_some(), "coefficients of restitution"),
        (frame.laws.thermostat.is_some(), "the thermostat"),
        (is_sph && frame.masses.iter().flatten().any(|&mass| mass != DEFAULT_MASS), "masses"),
        (is_sph && has_axis(false), "walls (it is read as periodic)"),
        (is_algs4 && has_axis(true), "periodic boundaries (it is read as walled)"),
        (is_algs4 && frame.lengths.is_some_and(|[x, y, _]| x != y), "a box that is not square"),
        (is_algs4 && frame.species.is_some(), "species"),
        (needs_box_for_boundary && frame.periodic.is_some() && frame.lengths.is_none(), "a boundary without a box"),
        (renamed, "these species names (they are replaced)"),
        (bare && (0..frame.count()).any(|ball| frame.id(ball) as usize != ball), "ids"),
        (bare && frame.images.iter().flatten().any(|image| *image != [0; 3]), "image counts"),
        (bare && frame.time.is_some_and(|time| time != 0.0), "the time"),
    ])
}

fn changed(format: Format, frame: &Frame) -> Vec<String> {
    let (is_algs4, is_data) = (format == Format::Algs4, format == Format::LammpsData);
    let needs_radii = is_algs4 || is_data || format == Format::Sph;
    let is_lammps = is_data || format == Format::LammpsDump;
    let unit = if is_algs4 { algs4::length_unit(frame) } else { 1.0 };
    let states_boundary = matches!(format, Format::Gsd | Format::LammpsDump | Format::Xyz | Format::Sph);
    present([
        (format == Format::Gsd, "holds float32: positions, velocities, radii and masses keep about 7 digits".into()),
        (
            (needs_radii || format == Format::Gsd) && frame.lengths.is_none(),
            "needs a box: one is put around the balls, which are moved into it".into(),
        ),
        (
            states_boundary && frame.lengths.is_some() && frame.periodic.is_none(),
            "needs a boundary: the box is taken as periodic".into(),
        ),
        (needs_radii && frame.radii.is_none(), format!("needs radii: {DEFAULT_RADIUS} is written")),
        ((is_algs4 || is_data) && frame.masses.is_none(), format!("needs masses: {DEFAULT_MASS} is written")),
        (
            (is_algs4 || (is_data && frame.spins.is_some())) && frame.velocities.is_none(),
            "needs velocities: 0 is written".into(),
        ),
        (unit != 1.0, format!("has a unit box: lengths and velocities are divided by {unit}")),
        (is_data && !data::keeps_masses(frame), "holds densities: some masses change in their last bit".into()),
        (
            is_lammps && frame.masses.iter().flatten().any(|mass| mass.is_infinite()),
            "gets inf for the mass of a fixed ball, which LAMMPS does not read".into(),
        ),
        (is_lammps && lammps::overflows_ids(frame), "gets ids above 2147483647, which LAMMPS refuses".into()),
        (is_lammps && lammps::id_offset(frame) > 0, "counts ids from 1: other programs see each id plus 1".into()),
    ])
}
