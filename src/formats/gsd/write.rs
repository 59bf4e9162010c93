//! Writes GSD 2.0 with schema 1.4, which every reader of the format knows.
//!
//! A frame's data is appended first and its index entries are filled in afterwards, so a killed writer
//! leaves whole frames. An index that has become too small stays where it is, and a larger copy is
//! appended. Hence an [`Index`] and a length are enough to put the file back as it was at any frame.

use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};

use super::container::{ENTRY_BYTES, Entry, HEADER_BYTES, MAGIC, NAME_BYTES, kind};
use super::spin::{self, ANGMOM, INERTIA};
use super::{EXACT_BOX, IDS, PERIODIC, TIME};
use crate::formats::species::Labels;
use crate::formats::{Bonds, Frame};

/// Every chunk that is ever written, in the order in which a frame's entries must stand.
const NAMES: [&str; 21] = [
    "configuration/step",
    "configuration/dimensions",
    "configuration/box",
    "particles/N",
    "particles/types",
    "particles/typeid",
    "particles/mass",
    "particles/diameter",
    "particles/position",
    "particles/velocity",
    "particles/image",
    TIME,
    EXACT_BOX,
    PERIODIC,
    IDS,
    ANGMOM,
    INERTIA,
    "bonds/N",
    "bonds/types",
    "bonds/typeid",
    "bonds/group",
];
/// A file lists only so many of the names, until a frame has spins or bonds.
const PLAIN_NAMES: usize = 15;
const NAME_BLOCKS: u64 = 16;
const FIRST_INDEX_ENTRIES: u64 = 128;

/// Whether a chunk has a row for each ball.
fn is_column(name: u16) -> bool {
    let name = NAMES[usize::from(name)];
    name == IDS || name.strip_prefix("particles/").is_some_and(|name| !["N", "types"].contains(&name))
}

/// Where the index of a file lies, and how full it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(in crate::formats) struct Index {
    location: u64,
    allocated: u64,
    used: u64,
}

impl Index {
    /// Writes a file of no frames.
    pub fn start(out: &mut dyn Write) -> io::Result<Index> {
        let location = HEADER_BYTES + NAME_BLOCKS * NAME_BYTES;
        let index = Index { location, allocated: FIRST_INDEX_ENTRIES, used: 0 };
        let mut bytes = MAGIC.to_vec();
        bytes.extend([location, index.allocated, HEADER_BYTES, NAME_BLOCKS].map(u64::to_le_bytes).as_flattened());
        bytes.extend([0x0001_0004_u32, 0x0002_0000].map(u32::to_le_bytes).as_flattened());
        let names = NAMES[..PLAIN_NAMES].join("\0");
        for (text, end) in [("warpball", 112), ("hoomd", HEADER_BYTES), (&names, index.slot(index.allocated))] {
            bytes.extend(text.as_bytes());
            bytes.resize(end as usize, 0);
        }
        out.write_all(&bytes).map(|()| index)
    }

    fn slot(&self, entry: u64) -> u64 {
        self.location + entry * ENTRY_BYTES
    }

    pub fn append(&mut self, file: &mut (impl Read + Write + Seek), frame: &Frame, number: u64) -> io::Result<()> {
        let mut arrays = arrays(&frame.enclosed(), number);
        // Readers take a missing chunk from frame 0, so one that is there is overridden with the schema's default.
        for entry in self.first_frame(file)? {
            let Some(missing @ None) = arrays.get_mut(usize::from(entry.name)) else { continue };
            if NAMES[usize::from(entry.name)] == "bonds/N" {
                *missing = Some(unsigned([0]));
            } else if is_column(entry.name) && entry.rows == frame.span().1 as u64 {
                *missing = Some(default_column(entry, frame.count()));
            }
        }
        let named = if arrays[PLAIN_NAMES..].iter().any(Option::is_some) { NAMES.len() } else { PLAIN_NAMES };
        if named > PLAIN_NAMES {
            file.seek(SeekFrom::Start(HEADER_BYTES))?;
            file.write_all(NAMES.join("\0").as_bytes())?;
        }
        if frame.is_first_part() && self.used + named as u64 > self.allocated {
            self.grow(file)?;
        }
        // A part fills its stretch of every column. A column comes last, so the file ends with its rows written so far.
        let [before, total, count] = [frame.span().0, frame.span().1, frame.count()].map(|balls| balls as u64);
        let present = || (0..).zip(&arrays).filter_map(|(name, array)| Some((name, array.as_ref()?)));
        let scaled = |name: u16, amount: u64, balls: u64| is_column(name).then(|| amount / count.max(1) * balls);
        let size =
            |name, array: &Array| scaled(name, array.bytes.len() as u64, total).unwrap_or(array.bytes.len() as u64);
        let mut location = file.seek(SeekFrom::End(0))?;
        if before > 0 {
            let unwritten =
                present().last().and_then(|(name, last)| scaled(name, last.bytes.len() as u64, total - before));
            location -= present().map(|(name, array)| size(name, array)).sum::<u64>() - unwritten.unwrap_or(0);
        }
        let mut entries = Vec::new();
        for (name, array @ &Array { kind, rows, columns, ref bytes }) in present() {
            file.seek(SeekFrom::Start(location + scaled(name, bytes.len() as u64, before).unwrap_or(0)))?;
            file.write_all(bytes)?;
            let rows = scaled(name, rows, total).unwrap_or(rows);
            Entry { frame: number, rows, location, columns, name, kind }.encode(&mut entries);
            location += size(name, array);
        }
        if !frame.is_last_part() {
            return Ok(());
        }
        file.seek(SeekFrom::Start(self.slot(self.used)))?;
        file.write_all(&entries)?;
        self.used += entries.len() as u64 / ENTRY_BYTES;
        Ok(())
    }

    /// The entries of frame 0. They are read back, so that a writer that resumes needs no more than one that goes on.
    fn first_frame(&self, file: &mut (impl Read + Seek)) -> io::Result<Vec<Entry>> {
        let mut bytes = vec![0; (self.used.min(NAMES.len() as u64) * ENTRY_BYTES) as usize];
        file.seek(SeekFrom::Start(self.location))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes.chunks_exact(ENTRY_BYTES as usize).map(Entry::decode).filter(|entry| entry.frame == 0).collect())
    }

    fn grow(&mut self, file: &mut (impl Read + Write + Seek)) -> io::Result<()> {
        let mut entries = vec![0; (2 * self.allocated * ENTRY_BYTES) as usize];
        file.seek(SeekFrom::Start(self.location))?;
        file.read_exact(&mut entries[..(self.used * ENTRY_BYTES) as usize])?;
        self.location = file.seek(SeekFrom::End(0))?;
        self.allocated *= 2;
        file.write_all(&entries)?;
        self.point_header_here(file)
    }

    fn point_header_here(&self, file: &mut (impl Write + Seek)) -> io::Result<()> {
        file.seek(SeekFrom::Start(MAGIC.len() as u64))?;
        file.write_all([self.location, self.allocated].map(u64::to_le_bytes).as_flattened())
    }

    /// Where the index ends, if its fields agree with each other.
    pub fn end(&self) -> Option<u64> {
        let sound =
            self.location >= HEADER_BYTES && self.used <= self.allocated && self.allocated >= FIRST_INDEX_ENTRIES;
        self.allocated.checked_mul(ENTRY_BYTES)?.checked_add(self.location).filter(|_| sound)
    }

    /// Makes this the file's index again, and erases the entries of later frames.
    pub fn restore(&self, file: &mut (impl Write + Seek)) -> io::Result<()> {
        file.seek(SeekFrom::Start(self.slot(self.used)))?;
        io::copy(&mut io::repeat(0).take((self.allocated - self.used) * ENTRY_BYTES), file)?;
        self.point_header_here(file)
    }
}

/// Writes a file of one frame.
pub(in crate::formats) fn write(out: &mut dyn Write, frame: &Frame) -> io::Result<()> {
    let mut file = Cursor::new(Vec::new());
    Index::start(&mut file)?.append(&mut file, frame, 0)?;
    out.write_all(file.get_ref())
}

/// Whether no number overflows as a float32, and no size or mass vanishes.
pub(in crate::formats) fn fits_single_precision(frame: &Frame) -> bool {
    let vectors = frame.positions.iter().chain(frame.velocities.iter().flatten()).flatten();
    let mut sizes = frame.radii.iter().chain(&frame.masses).flatten().chain(frame.lengths.iter().flatten());
    let turning = 0..frame.spins.as_ref().map_or(0, Vec::len);
    let mut moments = turning.clone().flat_map(|row| spin::inertia(frame, row));
    moments.all(|moment| moment == 0.0 || moment == f64::INFINITY || (moment as f32).is_normal())
        && turning.flat_map(|row| spin::angmom(frame, row)).all(|part| (part as f32).is_finite())
        && vectors.copied().all(|value| (value as f32).is_finite())
        && sizes.all(|&size| size == 0.0 || size == f64::INFINITY || ((2.0 * size) as f32).is_normal())
}

struct Array {
    kind: u8,
    rows: u64,
    columns: u32,
    bytes: Vec<u8>,
}

fn array<const SIZE: usize>(kind: u8, columns: u32, elements: impl IntoIterator<Item = [u8; SIZE]>) -> Array {
    let elements: Vec<[u8; SIZE]> = elements.into_iter().collect();
    Array { kind, rows: elements.len() as u64 / u64::from(columns), columns, bytes: elements.into_flattened() }
}

fn floats(columns: u32, values: impl IntoIterator<Item = f64>) -> Array {
    array(kind::F32, columns, values.into_iter().map(|value| (value as f32).to_le_bytes()))
}

fn unsigned(values: impl IntoIterator<Item = u32>) -> Array {
    array(kind::U32, 1, values.into_iter().map(u32::to_le_bytes))
}

/// A row for each, filled up with zeros.
fn strings(names: &[String]) -> Array {
    let width = names.iter().map(String::len).max().unwrap_or(0) + 1;
    let padded = names.iter().flat_map(|name| name.bytes().chain(std::iter::repeat(0)).take(width));
    array(kind::I8, width as u32, padded.map(|byte| [byte]))
}

/// A column like that of `entry`, of the schema's default: 1 for a mass or a diameter, and otherwise 0.
fn default_column(entry: Entry, count: usize) -> Array {
    let is_size = matches!(NAMES[usize::from(entry.name)], "particles/mass" | "particles/diameter");
    let columns = entry.columns.clamp(1, 4);
    array(entry.kind, columns, std::iter::repeat_n(f32::from(is_size).to_le_bytes(), count * columns as usize))
}

/// The chunks of a frame that has a box, in the order of [`NAMES`].
fn arrays(frame: &Frame, step: u64) -> [Option<Array>; NAMES.len()] {
    let lengths = frame.lengths.unwrap_or_default();
    let periodic = frame.periodic.unwrap_or([true; 3]);
    let labels = Labels::new(
        frame,
        |name| !name.contains('\0'),
        |index| if index == 0 { "A".into() } else { format!("A{index}") },
    );
    let turning = frame.spins.as_ref().map(|spins| 0..spins.len());
    let label =
        |(bonds, number): (&Bonds, usize)| bonds.label(|name| !name.contains('\0')).unwrap_or(number.to_string());
    let (bond_types, has_bonds) = (frame.bonds.iter().zip(1..).map(label).collect::<Vec<_>>(), frame.bond_count() > 0);
    let (positions, images) = centred(frame, lengths, periodic);
    let has_images = frame.images.is_some() || images.iter().any(|image| *image != [0; 3]);
    [
        Some(array(kind::U64, 1, [step.to_le_bytes()])),
        Some(array(kind::U8, 1, [[frame.dim as u8]])),
        Some(floats(1, lengths.into_iter().chain([0.0; 3]))),
        Some(unsigned([frame.span().1 as u32])),
        Some(strings(&labels.names)),
        frame.species.as_ref().map(|species| unsigned(species.index.iter().copied())),
        frame.masses.as_ref().map(|masses| floats(1, masses.iter().copied())),
        frame.radii.as_ref().map(|radii| floats(1, radii.iter().map(|radius| 2.0 * radius))),
        Some(array(kind::F32, 3, positions.as_flattened().iter().map(|x| x.to_le_bytes()))),
        frame.velocities.as_ref().map(|velocities| floats(3, velocities.as_flattened().iter().copied())),
        has_images.then(|| array(kind::I32, 3, images.as_flattened().iter().map(|image| image.to_le_bytes()))),
        // The gsd Python package fails on a name under log/ that has no chunk, so these four are always written.
        Some(array(kind::F64, 1, [frame.time.unwrap_or(f64::NAN).to_le_bytes()])),
        Some(array(kind::F64, 1, lengths.map(f64::to_le_bytes))),
        Some(array(kind::U8, 1, periodic.map(|flag| [u8::from(flag)]))),
        Some(unsigned((0..frame.count()).map(|ball| frame.id(ball)))),
        turning.clone().map(|rows| floats(4, rows.flat_map(|row| spin::angmom(frame, row)))),
        turning.map(|rows| floats(3, rows.flat_map(|row| spin::inertia(frame, row)))),
        has_bonds.then(|| unsigned([frame.bond_count() as u32])),
        has_bonds.then(|| strings(&bond_types)),
        has_bonds.then(|| unsigned(frame.each_bond().map(|(kind, _)| kind as u32))),
        has_bonds.then(|| array(kind::U32, 2, frame.each_bond().flat_map(|(_, pair)| pair.map(u32::to_le_bytes)))),
    ]
}

/// The positions about the centre of the box, and their images. HOOMD requires -L/2 <= x < L/2 after rounding.
fn centred(frame: &Frame, lengths: [f64; 3], periodic: [bool; 3]) -> (Vec<[f32; 3]>, Vec<[i32; 3]>) {
    let mut positions = vec![[0.0; 3]; frame.count()];
    let mut images = frame.images.clone().unwrap_or_else(|| vec![[0; 3]; frame.count()]);
    for ((centred, image), position) in positions.iter_mut().zip(&mut images).zip(&frame.positions) {
        for axis in 0..frame.dim {
            let (x, side) = (position[axis], lengths[axis]);
            let turns = if periodic[axis] && !(0.0..side).contains(&x) { (x / side).floor() } else { 0.0 };
            image[axis] = image[axis].saturating_add(turns as i32);
            centred[axis] = (x - turns * side - 0.5 * side) as f32;
            if centred[axis] == 0.5 * side as f32 {
                centred[axis] = centred[axis].next_down();
            }
        }
    }
    (positions, images)
}
