//! The list of formats.

use std::path::Path;

use super::compression::Compression;
use crate::keys::choices;

choices! {
    /// A format of state files.
    pub enum Format {
        /// A table with a header such as x,y,z,vx,vy,vz,radius,mass,id, or a bare list (.csv)
        Csv,
        /// Extended or plain XYZ (.xyz, .extxyz)
        Xyz,
        /// GSD with the HOOMD schema (.gsd)
        Gsd,
        /// LAMMPS text dump (.dump, .lammpstrj)
        LammpsDump,
        /// LAMMPS data file of atom style sphere (.data, .lmp)
        LammpsData,
        /// Smallenburg's snapshots (.sph)
        Sph,
        /// Disks in a unit box, from Sedgewick and Wayne's Algorithms (.txt, .algs4)
        Algs4,
        /// DynamO configuration, read only (.xml)
        Dynamo,
        /// Binary x, y, z and diameter, read only (.xyzd)
        Xyzd,
        /// Legacy VTK for ParaView, written only (.vtk)
        Vtk,
        /// VTK's XML PolyData for ParaView, written only (.vtp)
        Vtp,
        /// A trajectory for ParaView, with a folder of .vtp frames, written only (.pvd)
        Pvd,
    }
}

impl Format {
    /// The format that a file's name suggests, in any letter case and beneath `.gz`, `.bz2` or `.zst`.
    pub fn from_extension(path: &Path) -> Option<Format> {
        let name = if Compression::from_extension(path).is_some() { path.file_stem() } else { path.file_name() };
        let name = name?.to_string_lossy().to_ascii_lowercase();
        let extension = name.rsplit_once('.')?.1;
        Format::ALL.iter().copied().find(|format| format.spellings().contains(&extension))
    }

    /// The extensions of the format, the usual one first.
    fn spellings(self) -> &'static [&'static str] {
        match self {
            Format::Csv => &["csv"],
            Format::Xyz => &["xyz", "extxyz"],
            Format::Gsd => &["gsd"],
            Format::LammpsDump => &["dump", "lammpstrj", "atom"],
            Format::LammpsData => &["data", "lmp"],
            Format::Sph => &["sph"],
            Format::Algs4 => &["txt", "algs4"],
            Format::Dynamo => &["xml"],
            Format::Xyzd => &["xyzd"],
            Format::Vtk => &["vtk"],
            Format::Vtp => &["vtp"],
            Format::Pvd => &["pvd"],
        }
    }

    pub(super) fn holds_many_frames(self) -> bool {
        !matches!(self, Format::LammpsData | Format::Algs4 | Format::Vtk | Format::Vtp) && self.is_written()
    }

    pub(super) fn is_written(self) -> bool {
        !matches!(self, Format::Dynamo | Format::Xyzd)
    }

    /// The usual extensions of some formats, for a message.
    pub(super) fn extensions(wanted: fn(Format) -> bool) -> String {
        let formats = Format::ALL.iter().filter(|&&format| wanted(format));
        formats.map(|format| format!(".{}", format.spellings()[0])).collect::<Vec<_>>().join(", ")
    }

    /// Every value of `--format`, for a message.
    pub(super) fn names() -> String {
        Format::ALL.iter().map(Format::to_string).collect::<Vec<_>>().join(", ")
    }
}
