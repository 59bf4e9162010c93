//! The GSD file layer, versions 1 and 2: a header, an index of chunks, their names and their data.

use std::io::{Read, Seek, SeekFrom};

use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::source::Seekable;

pub(in crate::formats) const MAGIC: [u8; 8] = 0x65DF_65DF_65DF_65DF_u64.to_le_bytes();
pub(super) const HEADER_BYTES: u64 = 256;
pub(super) const ENTRY_BYTES: u64 = 32;
/// The name list is allocated in blocks of this size. In version 1 each name has one to itself.
pub(super) const NAME_BYTES: u64 = 64;

/// The codes of the element types.
pub(super) mod kind {
    pub const U8: u8 = 1;
    pub const U16: u8 = 2;
    pub const U32: u8 = 3;
    pub const U64: u8 = 4;
    pub const I8: u8 = 5;
    pub const I16: u8 = 6;
    pub const I32: u8 = 7;
    pub const I64: u8 = 8;
    pub const F32: u8 = 9;
    pub const F64: u8 = 10;
    pub const CHARACTER: u8 = 11;
}

/// Where one array of one frame lies.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub frame: u64,
    pub rows: u64,
    pub location: u64,
    pub columns: u32,
    pub name: u16,
    pub kind: u8,
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|byte| bytes[at + byte])
}

impl Entry {
    pub fn decode(bytes: &[u8]) -> Entry {
        let [frame, rows, location] = [0, 8, 16].map(|at| u64::from_le_bytes(field(bytes, at)));
        let (columns, name) = (u32::from_le_bytes(field(bytes, 24)), u16::from_le_bytes(field(bytes, 28)));
        Entry { frame, rows, location, columns, name, kind: bytes[30] }
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        out.extend([self.frame, self.rows, self.location].map(u64::to_le_bytes).as_flattened());
        out.extend(self.columns.to_le_bytes());
        out.extend(self.name.to_le_bytes());
        out.extend([self.kind, 0]);
    }
}

/// An array that was read.
pub(super) struct Chunk {
    pub entry: Entry,
    bytes: Vec<u8>,
}

impl Chunk {
    /// The elements in row order, whatever their type.
    pub fn numbers(&self) -> Vec<f64> {
        fn each<const N: usize>(bytes: &[u8], convert: impl Fn([u8; N]) -> f64) -> Vec<f64> {
            bytes.as_chunks().0.iter().map(|&element| convert(element)).collect()
        }
        let bytes = &self.bytes;
        match self.entry.kind {
            kind::U16 => each(bytes, |b| u16::from_le_bytes(b).into()),
            kind::U32 => each(bytes, |b| u32::from_le_bytes(b).into()),
            kind::U64 => each(bytes, |b| u64::from_le_bytes(b) as f64),
            kind::I8 => each(bytes, |b| i8::from_le_bytes(b).into()),
            kind::I16 => each(bytes, |b| i16::from_le_bytes(b).into()),
            kind::I32 => each(bytes, |b| i32::from_le_bytes(b).into()),
            kind::I64 => each(bytes, |b| i64::from_le_bytes(b) as f64),
            kind::F32 => each(bytes, |b| f32::from_le_bytes(b).into()),
            kind::F64 => each(bytes, f64::from_le_bytes),
            _ => each(bytes, |[b]| b.into()),
        }
    }

    /// Each row as text.
    pub fn strings(&self) -> Vec<String> {
        self.bytes.chunks(self.entry.columns.max(1) as usize).map(until_nul).collect()
    }

    pub fn vectors(&self) -> Vec<[f64; 3]> {
        self.numbers().as_chunks().0.to_vec()
    }

    /// The most by which their float width can have moved one of the elements.
    pub fn precision(&self) -> f64 {
        let largest = self.numbers().into_iter().map(f64::abs).fold(0.0, f64::max);
        largest * if self.entry.kind == kind::F32 { f32::EPSILON.into() } else { f64::EPSILON }
    }
}

fn until_nul(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

fn damaged(what: &str) -> Fault {
    Fault::new(format!("the GSD file is damaged: {what}"))
}

struct Blocks {
    input: Box<dyn Seekable>,
    length: u64,
}

impl Blocks {
    /// Reads a block, once the file is known to be long enough to hold it.
    fn read(&mut self, location: u64, count: u64, size: u64, what: &str) -> Parsed<Vec<u8>> {
        let fits = |bytes: &u64| location.checked_add(*bytes).is_some_and(|end| end <= self.length);
        let bytes = count.checked_mul(size).filter(fits).ok_or_else(|| {
            Fault::cut_short(format!("the GSD file is truncated or damaged: {what} lies beyond its end"))
        })?;
        let mut block = vec![0; bytes as usize];
        self.input.seek(SeekFrom::Start(location))?;
        self.input.read_exact(&mut block)?;
        Ok(block)
    }
}

pub(super) struct Container {
    blocks: Blocks,
    pub names: Vec<String>,
    /// In order of frame.
    entries: Vec<Entry>,
}

impl Container {
    pub fn open(mut input: Box<dyn Seekable>) -> Parsed<Container> {
        let mut blocks = Blocks { length: input.seek(SeekFrom::End(0))?, input };
        let header = blocks.read(0, 1, HEADER_BYTES, "the header")?;
        if header[..8] != MAGIC {
            return Err(Fault::new("this is not a GSD file; leave out «format» to have the format detected"));
        }
        let [index_at, index_size, names_at, names_size] =
            [8, 16, 24, 32].map(|at| u64::from_le_bytes(field(&header, at)));
        let [schema_version, version] = [42, 46].map(|at| u16::from_le_bytes(field(&header, at)));
        let schema = until_nul(&header[112..176]);
        if schema != "hoomd" {
            return Err(Fault::new(format!("the GSD schema is {}, and only `hoomd` is read", quote(&schema))));
        }
        if version > 2 || schema_version > 2 {
            return Err(Fault::new(format!("GSD {version} with schema {schema_version} is too new; 1 and 2 are read")));
        }

        let names = blocks.read(names_at, names_size, NAME_BYTES, "the list of names")?;
        let names: Box<dyn Iterator<Item = &[u8]>> =
            if version < 2 { Box::new(names.chunks(NAME_BYTES as usize)) } else { Box::new(names.split(|&b| b == 0)) };
        let names: Vec<String> = names.map(until_nul).take_while(|name| !name.is_empty()).take(1 << 16).collect();

        let index = blocks.read(index_at, index_size, ENTRY_BYTES, "the index")?;
        let entries = index.chunks_exact(ENTRY_BYTES as usize).map(Entry::decode);
        let entries: Vec<Entry> = entries.take_while(|entry| entry.location != 0).collect();
        let sound = |entry: &Entry| usize::from(entry.name) < names.len() && entry.frame < index_size;
        if !entries.iter().all(sound) || !entries.is_sorted_by_key(|entry| entry.frame) {
            return Err(damaged("its index is inconsistent"));
        }
        Ok(Container { blocks, names, entries })
    }

    pub fn frames(&self) -> u64 {
        self.entries.last().map_or(0, |last| last.frame + 1)
    }

    pub fn entry(&self, frame: u64, name: &str) -> Option<Entry> {
        let from_frame = &self.entries[self.entries.partition_point(|entry| entry.frame < frame)..];
        let mut in_frame = from_frame.iter().take_while(|entry| entry.frame == frame);
        in_frame.find(|entry| self.names[usize::from(entry.name)] == name).copied()
    }

    pub fn chunk(&mut self, frame: u64, name: &str) -> Parsed<Option<Chunk>> {
        let Some(entry) = self.entry(frame, name) else { return Ok(None) };
        let size = match entry.kind {
            kind::U8 | kind::I8 | kind::CHARACTER => 1,
            kind::U16 | kind::I16 => 2,
            kind::U32 | kind::I32 | kind::F32 => 4,
            kind::U64 | kind::I64 | kind::F64 => 8,
            _ => return Err(damaged(&format!("{name} has an unknown type"))),
        };
        let bytes = self.blocks.read(entry.location, entry.rows, size * u64::from(entry.columns), name)?;
        Ok(Some(Chunk { entry, bytes }))
    }
}
