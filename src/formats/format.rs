//! The list of formats.

use std::path::Path;

/// A format of state files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// A table with a header: x,y,z,vx,vy,vz,radius,mass,id (.csv)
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
}

impl Format {
    /// The format that a file's name suggests, in any letter case.
    pub fn from_extension(path: &Path) -> Option<Format> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "csv" => Format::Csv,
            "xyz" | "extxyz" => Format::Xyz,
            "gsd" => Format::Gsd,
            "dump" | "lammpstrj" | "atom" => Format::LammpsDump,
            "data" | "lmp" => Format::LammpsData,
            "sph" => Format::Sph,
            "txt" | "algs4" => Format::Algs4,
            "xml" => Format::Dynamo,
            _ => return None,
        })
    }
}
