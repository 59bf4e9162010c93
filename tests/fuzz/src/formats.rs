//! Fuzzes the reader of the format named in `FUZZ_FORMAT`, or the detection of formats if that is `auto`, or all the
//! readers of meshes if it is `mesh`, or the reader of rigid bodies if it is `poses`.
//!
//! No input may panic, hang or exhaust memory, and whatever is read must survive being written and read again.

#![no_main]
#![allow(dead_code, unused_imports, unused_macros, reason = "the simulator, which uses the rest, is not compiled")]

#[path = "../../../src/digits.rs"]
mod digits;
#[path = "../../../src/error.rs"]
mod error;
#[path = "../../../src/files/mod.rs"]
mod files;
#[path = "../../../src/formats/mod.rs"]
mod formats;
#[path = "../../../src/keys.rs"]
mod keys;
#[path = "../../../src/space/mesh/mod.rs"]
pub mod mesh;
#[path = "../../../src/space/tree.rs"]
pub mod tree;
#[path = "../../../src/physics/vector.rs"]
pub mod vector;

mod physics {
    pub use crate::vector::{self, Vector};
}
mod space {
    pub use crate::{mesh, tree};
}

use std::sync::LazyLock;

use error::{Error, Result};
use formats::{Format, ReadOptions, read_bytes, to_bytes};

static FORMAT: LazyLock<Option<Format>> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_FORMAT").ok().filter(|name| name != "auto")?;
    Some(*Format::ALL.iter().find(|format| format.to_string() == name).expect("FUZZ_FORMAT names a format"))
});

static NAME: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_FORMAT").unwrap_or_default());

/// In a mesh that is read, a tree must find that each triangle meets itself.
fn check_mesh(bytes: &[u8]) {
    let Ok((mesh, _)) = formats::mesh::read_bytes(bytes, "input", &mut Vec::new()) else { return };
    let (tree, mut pairs) = (mesh::Tree::<mesh::Obb>::new(&mesh), Vec::new());
    tree.intersections(&tree, &mesh::Pose::new([0.0; 3], [0.0; 3]), None, &mut pairs);
    assert_eq!(pairs.iter().filter(|[a, b]| a == b).count(), mesh.triangles.len());
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match NAME.as_str() {
        "mesh" => return check_mesh(bytes),
        "poses" => return drop(formats::poses::read_bytes(bytes, None, &mut Vec::new())),
        _ => {}
    }
    let Ok(frame) = read_bytes(bytes, "input", ReadOptions { format: *FORMAT, frame: None }) else { return };
    let formats = Format::ALL;
    let format = formats[bytes.len() % formats.len()];
    if formats::losses(format, &frame).is_err() {
        return;
    }
    let written = to_bytes(format, &frame);
    if format == Format::Csv {
        let again = read_bytes(&written, "written", ReadOptions::default()).expect("our own CSV reads");
        assert_eq!((again.dim, again.lengths, again.positions), (frame.dim, frame.lengths, frame.positions));
        assert_eq!((again.velocities, again.radii, again.masses), (frame.velocities, frame.radii, frame.masses));
    }
});
