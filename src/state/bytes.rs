//! Balls and events as bytes. A ball has the same form between ranks as in a checkpoint, so that form cannot change.

use super::{Event, Party};
use crate::physics::{Ball, Key};
use crate::ranks::{Wire, take_bytes, wire_fields};
use std::array::from_fn;

pub const BALL_BYTES: usize = 108;

pub fn encode_ball(ball: &Ball) -> [u8; BALL_BYTES] {
    let Ball { t0, x, v, radius, mass, last_collision, id, events, images, data, species, stalls, extra: _ } = *ball;
    let floats = [t0, x[0], x[1], x[2], v[0], v[1], v[2], radius, mass, last_collision];
    let [i, j, k] = images.map(i32::cast_unsigned);
    let words = [id, events, i, j, k, data, u32::from(species) | u32::from(stalls) << 16];
    let mut record = [0; BALL_BYTES];
    record[..80].copy_from_slice(floats.map(f64::to_le_bytes).as_flattened());
    record[80..].copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
    record
}

pub fn decode_ball(record: &[u8; BALL_BYTES]) -> Ball {
    let float = |index: usize| f64::from_le_bytes(record.as_chunks().0[index]);
    let word = |index: usize| u32::from_le_bytes(record.as_chunks().0[20 + index]);
    Ball {
        t0: float(0),
        x: from_fn(|axis| float(1 + axis)),
        v: from_fn(|axis| float(4 + axis)),
        radius: float(7),
        mass: float(8),
        last_collision: float(9),
        id: word(0),
        events: word(1),
        images: from_fn(|axis| word(2 + axis).cast_signed()),
        data: word(5),
        species: word(6) as u16,
        stalls: (word(6) >> 16) as u16,
        extra: 0,
    }
}

impl Wire for Ball {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&encode_ball(self));
    }

    fn take(bytes: &mut &[u8]) -> Ball {
        decode_ball(take_bytes(bytes))
    }
}

impl Wire for Key {
    fn put(&self, out: &mut Vec<u8>) {
        self.to_bits().put(out);
    }

    fn take(bytes: &mut &[u8]) -> Key {
        Key::from_bits(u128::take(bytes))
    }
}

wire_fields!(Party { id, position, velocity });
wire_fields!(Event { time, key, a, b, impulse, sector });
