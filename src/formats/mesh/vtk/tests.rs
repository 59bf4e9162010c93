use crate::formats::mesh::tests::{assert_sound_if_damaged, parse, refuses};
use crate::formats::tests::{Dice, resaved};

type Cell = (u32, Vec<u32>);

/// An unstructured grid, laid out as before version 5 or since.
fn file(points: &[[f64; 3]], cells: &[Cell], binary: bool, offsets: bool) -> Vec<u8> {
    let encoding = if binary { "BINARY" } else { "ASCII" };
    let mut out = format!("# vtk DataFile Version 4.2\n\n{encoding}\nDATASET UNSTRUCTURED_GRID\n").into_bytes();
    let mut array = |header: String, numbers: Vec<f64>| {
        out.extend(header.bytes().chain(*b"\n"));
        for number in numbers {
            match header.rsplit(' ').next().unwrap() {
                _ if !binary => out.extend(format!("{number} ").bytes()),
                "double" => out.extend(number.to_be_bytes()),
                "float" => out.extend((number as f32).to_be_bytes()),
                "vtktypeint64" => out.extend((number as i64).to_be_bytes()),
                _ => out.extend((number as i32).to_be_bytes()),
            }
        }
        out.push(b'\n');
    };
    let (count, corners) = (cells.len(), cells.iter().flat_map(|cell| &cell.1).map(|&point| f64::from(point)));
    let size = corners.clone().count();
    array("FIELD FieldData 1\nTIME 1 1 double".into(), vec![2.5]);
    array(format!("POINTS {} {}", points.len(), if offsets { "float" } else { "double" }), points.concat());
    if offsets {
        let ends = (0..=count).map(|end| cells[..end].iter().map(|cell| cell.1.len() as f64).fold(0.0, |a, b| a + b));
        let header = format!("METADATA\nINFORMATION 0\n\nCELLS {} {size}\nOFFSETS vtktypeint64", count + 1);
        array(header, ends.collect());
        array("CONNECTIVITY vtktypeint64".into(), corners.collect());
    } else {
        let counted = cells.iter().flat_map(|cell| [&[cell.1.len() as u32], &cell.1[..]].concat());
        array(format!("CELLS {count} {}", count + size), counted.map(f64::from).collect());
    }
    array(format!("CELL_TYPES {count}"), cells.iter().map(|cell| cell.0.into()).collect());
    array(format!("CELL_DATA {count}\nSCALARS part int\nLOOKUP_TABLE default"), vec![1.0; count]);
    out
}

/// A block of unit cubes, each filled in one way: as a voxel, a hexahedron, wedges, pyramids or tetrahedra.
fn block([nx, ny, nz]: [u32; 3], way: usize) -> (Vec<[f64; 3]>, Vec<Cell>) {
    let ways: [(u32, &[&[u32]]); 5] = [
        (11, &[&[0, 1, 2, 3, 4, 5, 6, 7]]),
        (12, &[&[0, 1, 3, 2, 4, 5, 7, 6]]),
        (13, &[&[0, 2, 1, 4, 6, 5], &[1, 2, 3, 5, 6, 7]]),
        (
            14,
            &[
                &[0, 1, 3, 2, 8],
                &[4, 6, 7, 5, 8],
                &[0, 4, 5, 1, 8],
                &[2, 3, 7, 6, 8],
                &[0, 2, 6, 4, 8],
                &[1, 5, 7, 3, 8],
            ],
        ),
        (10, &[&[0, 1, 3, 7], &[0, 3, 2, 7], &[0, 2, 6, 7], &[0, 6, 4, 7], &[0, 4, 5, 7], &[0, 5, 1, 7]]),
    ];
    let grid = |nx: u32, ny: u32, nz: u32| (0..nx * ny * nz).map(move |n| [n % nx, n / nx % ny, n / (nx * ny)]);
    let mut points: Vec<_> = grid(nx + 1, ny + 1, nz + 1).map(|x| x.map(f64::from)).collect();
    let (mut cells, (kind, parts)) = (Vec::new(), ways[way]);
    for [x, y, z] in grid(nx, ny, nz) {
        let centre = points.len() as u32;
        points.push([x, y, z].map(|x| f64::from(x) + 0.5));
        let corner = |&n: &u32| match n {
            8 => centre,
            _ => x + (n & 1) + (nx + 1) * (y + (n >> 1 & 1) + (ny + 1) * (z + (n >> 2))),
        };
        cells.extend(parts.iter().map(|part| (kind, part.iter().map(corner).collect())));
    }
    (points, cells)
}

#[test]
fn a_block_of_any_solid_cells_gives_its_closed_surface_in_every_encoding() {
    let mut dice = Dice::new(3);
    for case in 0..50 {
        let sides = [(); 3].map(|()| 1 + dice.below(3) as u32);
        let (points, mut cells) = block(sides, case % 5);
        (1..cells.len()).for_each(|last| cells.swap(last, dice.below(last + 1)));
        cells.extend([(1, vec![0]), (3, vec![0, 1])]);
        let (mesh, [x, y, z]) = (parse(file(&points, &cells, false, false)).0, sides.map(f64::from));
        assert!(mesh.is_closed() && (mesh.volume() - x * y * z).abs() < 1e-12, "{case}");
        assert_eq!(mesh.area(), 2.0 * (x * y + y * z + z * x));
        for (binary, offsets) in [(true, false), (false, true), (true, true)] {
            assert_eq!(parse(file(&points, &cells, binary, offsets)).0, mesh);
        }
    }
}

#[test]
fn a_flat_cell_on_a_solid_one_is_counted_once() {
    let (points, mut cells) = block([1; 3], 1);
    cells.extend([(9, vec![0, 2, 3, 1]), (8, vec![4, 5, 6, 7])]);
    let mesh = parse(file(&points, &cells, true, false)).0;
    assert!(mesh.is_closed() && mesh.triangles.len() == 12 && mesh.area() == 6.0);
}

const SHEET: &str = "# vtk DataFile Version 2.0\nASCII\nASCII\nDATASET POLYDATA\nFIELD f 1\nnames 1 1 string\na%20b\n\
                     POINTS 6 float\n0 0 0 0 1.5 0\n1 0 0 1 1.5 0 2 0 0\n2 1.5 0\nVERTICES 1 2\n1 0\n\
                     POLYGONS 1 5\n4 0 2 3 1\nTRIANGLE_STRIPS 1 5\n4 2 3 4 5\n";

#[test]
fn polygons_and_strips_read_alike_however_they_were_saved() {
    let mesh = parse(SHEET).0;
    assert_eq!((mesh.area(), mesh.open_edges().len()), (3.0, 6));
    let variants = [SHEET.to_lowercase(), SHEET.replace(' ', "\t").replace('.', ",").replace("\nP", "\n\nP")];
    for variant in resaved(SHEET).chain(variants.map(String::into_bytes)) {
        assert_eq!(parse(variant).0, mesh);
    }
}

#[test]
fn a_wrong_file_is_refused_with_its_cause() {
    let (points, _) = block([1; 3], 0);
    let with = |old, new| SHEET.replace(old, new).into_bytes();
    for (content, words) in [
        (with("4 0 2 3 1", "4 0 2 3 6"), "cell 1 names point 6"),
        (with("4 0 2 3 1", "4 0 2 3 -1"), "line 15: -1 is not an index"),
        (with("4 0 2 3 1", "3 0 2 3 1"), "do not add up"),
        (with("POINTS 6", "POINTS 5"), "line 11: expected a section"),
        (with("POINTS 6", "POINTS 6000000000"), "at most"),
        (with("4 2 3 4 5", "4 2"), "cut short"),
        (with("POLYDATA", "STRUCTURED_POINTS"), "Extract Surface"),
        (file(&points, &[(22, vec![0, 1, 2, 3, 4, 5])], true, true), "first order"),
        (file(&points, &[(10, vec![0, 1, 2])], true, false), "cannot have 3 points"),
        (b"<?xml version=\"1.0\"?>\n<VTKFile type=\"PolyData\">\n".to_vec(), "legacy"),
    ] {
        refuses(content, &[words]);
    }
}

#[test]
fn damaged_files_are_refused_or_read_as_sound_meshes() {
    let (points, cells) = block([1; 3], 3);
    let grids = (0..4).map(|form| file(&points, &cells, form & 1 == 1, form > 1));
    grids.chain([SHEET.into()]).for_each(|clean| assert_sound_if_damaged(&clean, 2000));
}
