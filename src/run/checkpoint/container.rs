//! The bytes of a checkpoint: a prelude, a MessagePack header, the balls, and a checksum. See `docs/checkpoints.md`.

use crate::physics::Ball;
use crate::state::{BALL_BYTES as RECORD_BYTES, InOrder, decode_ball, encode_ball};
use std::io::{self, Read, Write};

/// The line ending and the end-of-file mark show up a transfer in text mode.
pub const MAGIC: [u8; 16] = *b"WARPBALL-CKPT\r\n\x1a";
/// Version 0.1.0 kept rigid bodies in a file of their own: this, a version, the header, and the CRC-32 of all that.
pub const CAGE_MAGIC: [u8; 16] = *b"WARPBALL-CAGE\r\n\x1a";
/// Raised only when an older reader would go wrong. Added fields alone do not raise it.
pub const VERSION: u32 = 1;

const PRELUDE_BYTES: usize = 44;
const CHECKSUM_BYTES: usize = 4;
/// Bytes of balls handled at a time: few enough to stay in the cache between encoding, summing and copying.
const CHUNK_BYTES: usize = 1 << 18;

/// Why a file is not taken.
#[derive(Debug)]
pub enum Refusal {
    Foreign,
    Newer(u32),
    Truncated { bytes: u64 },
    Corrupt(String),
    Unknown(String),
    Unreadable(io::Error),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Refusal {
        Refusal::Unreadable(error)
    }
}

pub fn write(out: &mut dyn Write, header: &[u8], mut balls: Option<&mut InOrder>) -> io::Result<()> {
    let mut buffer = MAGIC.to_vec();
    buffer.extend(VERSION.to_le_bytes());
    buffer.extend((RECORD_BYTES as u32).to_le_bytes());
    buffer.extend((header.len() as u64).to_le_bytes());
    buffer.extend((balls.as_ref().map_or(0, |balls| balls.count()) as u64).to_le_bytes());
    buffer.extend(crc32fast::hash(&buffer).to_le_bytes());

    let mut checksum = crc32fast::Hasher::new();
    let mut emit = |bytes: &[u8]| {
        checksum.update(bytes);
        out.write_all(bytes)
    };
    emit(&buffer)?;
    emit(header)?;
    while let Some(balls) = balls.as_mut().and_then(|balls| balls.more()) {
        for chunk in balls.chunks(CHUNK_BYTES / RECORD_BYTES) {
            buffer.clear();
            chunk.iter().for_each(|ball| buffer.extend_from_slice(&encode_ball(ball)));
            emit(&buffer)?;
        }
    }
    out.write_all(&checksum.finalize().to_le_bytes())
}

/// Reads the header of a file of `bytes` bytes, and hands `take` each ball with its index and their count. Nothing is
/// allocated that the file is too short to fill.
pub fn read(input: &mut dyn Read, bytes: u64, mut take: impl FnMut(Ball, usize, usize)) -> Result<Vec<u8>, Refusal> {
    let mut prelude = Vec::new();
    input.take(PRELUDE_BYTES as u64).read_to_end(&mut prelude)?;
    let Layout { record_bytes, header_bytes, count } = Layout::of(&prelude, bytes)?;

    let mut checksum = crc32fast::Hasher::new();
    checksum.update(&prelude);
    let mut header = vec![0; header_bytes];
    input.read_exact(&mut header)?;
    checksum.update(&header);

    let (mut index, mut buffer) = (0, Vec::new());
    while index < count {
        buffer.resize((count - index).min(CHUNK_BYTES.div_ceil(record_bytes)) * record_bytes, 0);
        input.read_exact(&mut buffer)?;
        checksum.update(&buffer);
        for record in buffer.chunks_exact(record_bytes) {
            take(decode_ball(&field(record, 0)), index, count);
            index += 1;
        }
    }

    let mut stored = [0; CHECKSUM_BYTES];
    input.read_exact(&mut stored)?;
    if u32::from_le_bytes(stored) != checksum.finalize() {
        return Err(Refusal::Corrupt("its checksum does not match".into()));
    }
    Ok(header)
}

/// The header of a file that begins with `CAGE_MAGIC`.
pub fn read_cage(bytes: &[u8]) -> Result<Vec<u8>, Refusal> {
    let whole = bytes.split_last_chunk().filter(|(summed, sum)| crc32fast::hash(summed) == u32::from_le_bytes(**sum));
    let header = whole.and_then(|(summed, _)| summed.get(CAGE_MAGIC.len() + 4..));
    header.map(<[u8]>::to_vec).ok_or_else(|| Refusal::Corrupt("it is truncated, or its checksum does not match".into()))
}

struct Layout {
    /// A later version may append fields to a ball's record.
    record_bytes: usize,
    header_bytes: usize,
    count: usize,
}

impl Layout {
    fn of(prelude: &[u8], bytes: u64) -> Result<Layout, Refusal> {
        if !MAGIC.starts_with(&prelude[..prelude.len().min(MAGIC.len())]) {
            return Err(Refusal::Foreign);
        }
        if prelude.len() < PRELUDE_BYTES {
            return Err(Refusal::Truncated { bytes });
        }
        let word = |at| u32::from_le_bytes(field(prelude, at));
        let long = |at| u64::from_le_bytes(field(prelude, at));
        let (version, record_bytes, header_bytes, count) = (word(16), word(20) as usize, long(24), long(32));
        if version > VERSION {
            return Err(Refusal::Newer(version));
        }
        if word(40) != crc32fast::hash(&prelude[..40]) || record_bytes < RECORD_BYTES {
            return Err(Refusal::Corrupt("its first bytes are damaged".into()));
        }
        let framing = (PRELUDE_BYTES + CHECKSUM_BYTES) as u128;
        let whole = framing + u128::from(header_bytes) + u128::from(count) * record_bytes as u128;
        match u128::from(bytes).cmp(&whole) {
            std::cmp::Ordering::Less => Err(Refusal::Truncated { bytes }),
            std::cmp::Ordering::Greater => Err(Refusal::Corrupt("other bytes follow its end".into())),
            std::cmp::Ordering::Equal => {
                Ok(Layout { record_bytes, header_bytes: header_bytes as usize, count: count as usize })
            }
        }
    }
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    bytes[at..at + N].try_into().expect("the slice has N bytes")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::{Domain, Dynamics};
    use crate::state::State;

    fn balls() -> Vec<Ball> {
        let plain = Ball::new(3, [0.1, 0.2, 0.3], [-0.0, 1e-300, -7.0], 0.5, 2.0);
        let (images, species, stalls) = ([-1, 0, i32::MAX], 65_000, 9);
        vec![
            plain,
            Ball { t0: 1.5, last_collision: 1.25, id: 8, events: 77, images, data: 5, species, stalls, ..plain },
        ]
    }

    fn file() -> Vec<u8> {
        let mut bytes = Vec::new();
        let dynamics = Dynamics::new(Domain::new(3, [9.0; 3], [true; 3]), 1);
        let failed = |error| crate::Error::write("memory".as_ref(), error);
        State::new(dynamics, balls())
            .in_order(|balls| write(&mut bytes, b"header", Some(balls)).map_err(failed))
            .unwrap();
        bytes
    }

    fn open(bytes: &[u8]) -> Result<(Vec<u8>, Vec<Ball>), Refusal> {
        let mut balls = Vec::new();
        read(&mut &*bytes, bytes.len() as u64, |ball, _, _| balls.push(ball)).map(|header| (header, balls))
    }

    /// A file with valid checksums and these sizes in its prelude.
    fn forged(record_bytes: u32, header_bytes: u64, count: u64, body: &[u8]) -> Vec<u8> {
        let mut bytes =
            [&file()[..20], &record_bytes.to_le_bytes(), &header_bytes.to_le_bytes(), &count.to_le_bytes()].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes.extend(body);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    #[test]
    fn every_field_of_a_ball_comes_back() {
        assert_eq!(open(&file()).unwrap(), (b"header".to_vec(), balls()));
    }

    #[test]
    fn a_file_cut_anywhere_is_called_truncated() {
        let whole = file();
        for length in 0..whole.len() {
            assert!(matches!(open(&whole[..length]), Err(Refusal::Truncated { .. })), "cut to {length}");
        }
    }

    #[test]
    fn any_flipped_bit_is_refused() {
        for bit in 0..8 * file().len() {
            let mut bytes = file();
            bytes[bit / 8] ^= 1 << (bit % 8);
            assert!(open(&bytes).is_err(), "bit {bit}");
        }
    }

    #[test]
    fn sizes_beyond_the_file_allocate_nothing() {
        for (header_bytes, count) in [(u64::MAX, 0), (0, u64::MAX), (0, 1 << 40)] {
            assert!(matches!(open(&forged(108, header_bytes, count, &[])), Err(Refusal::Truncated { .. })));
        }
    }

    #[test]
    fn fields_appended_to_a_record_are_skipped() {
        let body: Vec<u8> = balls().iter().flat_map(|ball| [&encode_ball(ball)[..], &[0xab; 12]].concat()).collect();
        assert_eq!(open(&forged(120, 0, 2, &body)).unwrap().1, balls());
    }
}
