//! The samples under tests/samples/meshes all hold the same pyramid.

use super::{Mesh, read_bytes};
use crate::formats::compression::Compression;
use crate::formats::tests::{assert_says, damage::accepted, resaved, sample, sample_text as text};
use crate::space::mesh::{Obb, Tree};

const SAMPLES: [&str; 5] = ["pyramid.obj", "pyramid.tri", "pyramid.stl", "pyramid-binary.stl", "pyramid.vtk"];

/// The mesh, the numbers of its triangles, and the notes.
#[track_caller]
pub(super) fn parse(content: impl AsRef<[u8]>) -> (Mesh, Vec<u32>, String) {
    let mut notes = Vec::new();
    let (mesh, numbers) = read_bytes(content.as_ref(), "input", &mut notes).unwrap();
    (mesh, numbers, notes.join("\n"))
}

#[track_caller]
pub(super) fn refuses(content: impl AsRef<[u8]>, words: &[&str]) {
    assert_says(read_bytes(content.as_ref(), "input", &mut Vec::new()), words);
}

#[test]
fn every_format_gives_the_same_closed_mesh_also_when_compressed() {
    let pyramid = parse(sample(SAMPLES[0]));
    let (mesh, _, notes) = &pyramid;
    assert_eq!((mesh.vertices.len(), mesh.triangles.len(), mesh.volume(), notes.as_str()), (5, 6, 2.5, ""));
    assert!(mesh.is_closed());
    for name in SAMPLES {
        let mut zipped = Vec::new();
        Compression::Gzip.encode(&sample(name), &mut zipped).unwrap();
        assert_eq!((parse(sample(name)), parse(zipped)), (pyramid.clone(), pyramid.clone()), "{name}");
    }
}

#[test]
fn text_reads_alike_however_it_was_saved() {
    for clean in SAMPLES[..3].iter().map(|name| text(name)) {
        let variants =
            [clean.replace('\n', "\r\n\r\n"), clean.to_uppercase(), clean.replace(' ', "\t").replace('.', ",")];
        for variant in resaved(&clean).chain(variants.map(String::into_bytes)) {
            assert_eq!(parse(&variant), parse(&clean), "{}", String::from_utf8_lossy(&variant));
        }
    }
}

#[test]
fn obj_faces_may_count_backwards_look_ahead_and_run_over_lines() {
    let plain = parse("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    assert_eq!(parse("v 0 0 0 1\nv 1 0 0 .2 .3 .4\nv 0 1 0\ng a\\\nf -3/1 -2/1/1 \\\n -1//2 # last\n"), plain);
    assert_eq!(parse("v 0 0 0\nf 1 2 3\nv 1 0 0\nv 0 1 0\nv 7 7 7\n"), plain);
    assert_eq!(parse("f 1 2 3\nv 0 0 0\nv 1 0 0\nv 0 1 0\n"), plain);
    assert!(parse("v 0 0 0\nv 1 0 0\nv 0 1 0\nl 1 2\nf 1 2 3\n").2.contains("skipped 1 line(s)"));
    assert!(parse("v 0 0 0\nv 1 0 0\nv 0 1 0\np 1 2\nf 1 2 3\n").2.contains("`p` on line 4"));
}

#[test]
fn an_obj_may_begin_with_any_number_of_any_statement() {
    let plain = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    for opening in
        ["vn 0 0 1\n", "vt 0.5\n", "vn 0 \\\n0 1\n", "g part\n", "usemtl steel\ns off\n", "lod 3\n", "# note\n"]
    {
        assert_eq!(parse(opening.repeat(300) + plain), parse(plain), "{opening}");
    }
    assert_eq!(parse(plain.replacen("v ", "v \\\n", 1)), parse(plain));
}

#[test]
fn a_notched_polygon_keeps_its_notch_from_whichever_corner_it_starts() {
    let corners = "v 0 0 0\nv 1 0 0\nv 3 0 0\nv 3 0 3\nv 2 0 3\nv 2 0 1\nv 1 0 1\nv 1 0 3\nv 0 0 3\n";
    for start in 0..9 {
        let face: String = (0..9).map(|i| format!(" {}", (start + i) % 9 + 1)).collect();
        let (mesh, ..) = parse(format!("{corners}f{face}"));
        assert_eq!((mesh.area(), mesh.open_edges().len()), (7.0, 9), "{face}");
    }
}

#[test]
fn faces_without_area_are_dropped_with_a_note_and_the_rest_keep_their_numbers() {
    let (mesh, numbers, notes) = parse(text("pyramid.obj").replace("f 2 1 5", "f 1 1 2\nf 3 3 3\nf 2 1 5"));
    assert_eq!((mesh, numbers), (parse(sample("pyramid.obj")).0, vec![0, 1, 4, 5, 6, 7]));
    assert!(notes.contains("input: dropped 2 triangle(s) without area; the first is number 2"), "{notes}");
}

#[test]
fn a_mesh_stays_closed_without_the_slivers_that_held_it_together() {
    for slivers in ["f 2 1 6\nf 2 6 7", "f 2 6 7\nf 2 1 6"] {
        let split = format!("v 0.5 0 0\nv 1 0 0\nf 6 1 5\nf 7 6 5\nf 2 7 5\n{slivers}");
        let (mesh, numbers, _) = parse(text("pyramid.obj").replace("f 2 1 5", &split));
        assert!(mesh.is_closed() && mesh.volume() == 2.5, "{mesh:?}");
        assert_eq!(numbers, [0, 1, 2, 3, 4, 0, 0, 7, 8, 9]);
    }
}

#[test]
fn cracks_from_rounding_are_closed_but_real_gaps_are_not() {
    let with_tip = |tip| parse(text("pyramid.stl").replacen("-2.5", tip, 1));
    let (mesh, _, notes) = with_tip("-2.5000002");
    assert!(mesh.is_closed() && mesh.vertices.len() == 5 && notes.contains("closed cracks"), "{notes}");
    assert!(!with_tip("-2.5001").0.is_closed());
}

#[test]
fn a_bad_index_or_number_is_refused_with_its_line() {
    let (obj, tri, stl) = (text("pyramid.obj"), text("pyramid.tri"), text("pyramid.stl"));
    refuses(obj.replace("f 2 1 5", "f 2 1 6"), &["line 10", "vertex 6", "1 to 5"]);
    refuses(obj.replace("f 2 1 5", "f 2 0 5"), &["line 10", "from 1"]);
    refuses(obj.replace("f 2 1 5", "f 2 1 -6"), &["line 10", "vertex -6"]);
    refuses(obj.replace("f 2 1 5", "f 2 1"), &["line 10", "three vertices"]);
    refuses(obj.replace("v 0 0 0", "v 0 0"), &["line 3", "three coordinates"]);
    refuses(obj.replace("v 0 0 0", "v nan 0 0"), &["line 3", "finite"]);
    refuses(obj.replace("v 0 0 0", "v O 0 0"), &["line 3", "not a number"]);
    refuses(stl.replacen("facet", "fcet", 1), &["line 4", "`facet`"]);
    refuses(obj.replace("-2.5", "1e300"), &["line 7", "rescale"]);
    refuses(obj + "surf 0 1 0 1 1 2 3 4", &["line 14", "polygons"]);
    refuses(tri.replace("0 3 4", "0 3 5"), &["line 14", "vertex 5", "from 0"]);
    refuses(tri.replace("\n6\n", "\n5\n"), &["line 14", "count"]);
    refuses(tri.replace("\n6\n", "\n7\n"), &["cut short"]);
    refuses(tri.replace("\n6\n", "\n4000000000\n"), &["line 3", "at most"]);
    refuses(stl.replacen("    vertex 0 0 0\n", "", 1), &["line 7", "`vertex x y z`"]);
    refuses(&stl[..stl.rfind("endloop").unwrap()], &["cut short"]);
    assert!(parse(stl.replace("endsolid pyramid", "")).2.contains("cut short"));
}

#[test]
fn a_binary_stl_must_be_as_long_as_it_says() {
    let clean = sample("pyramid-binary.stl");
    let with = |at: usize, bytes: [u8; 4]| [&clean[..at], &bytes, &clean[at + 4..]].concat();
    assert_eq!(parse([&clean[..], &[0; 128]].concat()).0, parse(&clean).0);
    refuses(&clean[..clean.len() - 3], &["after 5 of 6 triangles"]);
    refuses(with(80, 4u32.to_le_bytes()), &["goes on after its 4 triangles"]);
    refuses(with(80, u32::MAX.to_le_bytes()), &["4294967295", "at most"]);
    refuses(with(84 + 50 + 12, f32::NAN.to_le_bytes()), &["triangle 1", "NaN"]);
}

#[test]
fn what_is_no_mesh_is_told_so() {
    refuses("", &["empty", "OBJ"]);
    refuses("x,y,z\n1,2,3\n", &["line 1", "expected a mesh"]);
    refuses("v 0 0 0\nv 1 1 1\nv 2 2 2\n", &["no face"]);
    refuses("v 0 0 0\nv 1 1 1\nv 2 2 2\nf 1 2 3", &["no face"]);
}

pub(super) fn assert_sound_if_damaged(clean: &[u8], copies: usize) {
    for (mesh, numbers) in accepted(clean, copies, 3, |bytes| read_bytes(bytes, "input", &mut Vec::new())) {
        assert!(mesh.area().is_normal() && numbers.len() == mesh.triangles.len());
        assert!(mesh.triangles.iter().all(|[a, b, c]| a != b && b != c && c != a));
        assert!(!Tree::<Obb>::new(&mesh).contains([3e18; 3]));
    }
}

#[test]
fn damaged_files_are_refused_or_read_as_sound_meshes() {
    SAMPLES.into_iter().for_each(|name| assert_sound_if_damaged(&sample(name), 3000));
}
