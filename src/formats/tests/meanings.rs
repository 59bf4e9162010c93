//! Extended XYZ and LAMMPS files are read as the programs that wrote them mean them.

use std::f64::consts::PI;

use super::{Dice, assert_refused, dump, dump_in, names, parse};
use crate::formats::{Format, losses};

const CUBE: &str = "Lattice=\"9 0 0 0 9 0 0 0 9\"";

fn xyz(properties: &str, rows: &[&str]) -> String {
    format!("{}\n{CUBE} Properties={properties}\n{}\n", rows.len(), rows.join("\n"))
}

/// As ASE writes it: a field with a point gets eight decimals, and `pbc` comes last.
fn ase(properties: &str, rows: &[&str]) -> String {
    let spell = |field: &str| match field.parse::<f64>() {
        Ok(value) if field.contains('.') => format!("{value:16.8} "),
        _ => format!("{field} "),
    };
    let rows: Vec<String> = rows.iter().map(|row| row.split(' ').map(spell).collect()).collect();
    xyz(&format!("{properties} pbc=\"T T T\""), &rows.iter().map(String::as_str).collect::<Vec<_>>())
}

fn data(cell: &str, rows: &[&str]) -> String {
    format!("title\n\n{} atoms\n1 atom types\n{cell}\n\nAtoms # sphere\n\n{}\n", rows.len(), rows.join("\n"))
}

const OURS: &str = "species:S:1:pos:R:3:velo:R:3:mass:R:1:masses:R:1:momenta:R:3";

#[test]
fn what_ase_has_edited_is_read_from_its_own_columns() {
    let frame = parse(ase(OURS, &["X 1. 1. 1. 1. 0. 0. 1. 2. 0. 0. 5."]));
    assert_eq!((frame.velocities.unwrap(), frame.masses.unwrap()), (vec![[0.0, 0.0, 2.5]], vec![2.0]));
    assert!(["`velo` and `momenta`", "`masses` and `mass`"].iter().all(|pair| frame.notes.concat().contains(pair)));
    assert_eq!(parse(ase(OURS, &["X 1. 1. 1. 1. 0. 0. 2. 2. 2. 0. 0."])).notes, [""; 0]);
    let copied = parse(ase("species:S:1:pos:R:3:id:I:1", &["X 1. 1. 1. 4", "X 5. 1. 1. 4"]));
    assert_eq!((copied.count(), copied.ids), (2, None));
}

#[test]
fn columns_that_disagree_are_refused_by_name_when_their_writer_is_unknown() {
    let agreed = "X 1 1 1 1 0 0 2 2 2 0 0";
    assert_refused(xyz(OURS, &[agreed, "X 4 1 1 1 0 3 2 2 2 0 0"]), &["line 4", "`velo` and `momenta`"]);
    assert_refused(xyz(OURS, &[agreed, "X 4 1 1 0 0 0 2 2.1 0 0 0"]), &["line 4", "`masses` and `mass`"]);
    assert_refused(xyz("pos:R:3:vel:R:3:velo:R:3", &["1 1 1 1 0 0 2 0 0"]), &["`vel` and `velo`"]);
    assert_refused(xyz("pos:R:3:vel:R:3:momenta:R:3", &["1 1 1 1 0 0 2 0 0"]), &["`vel` and `momenta`"]);
    assert_refused(xyz("pos:R:3:diameter:R:1:radius:R:1", &["1 1 1 1 1"]), &["`radius` and `diameter`"]);
    assert_refused(dump("x y z radius diameter", &["1 1 1 0.5 1.01"]), &["`radius` and `diameter`"]);
    assert_refused(xyz("pos:R:3:radius:R:1:density:R:1:mass:R:1", &["1 1 1 1 2 7"]), &["`mass` disagree", "`density`"]);
    for (columns, agreed, stale, words) in [
        ("radius density mass", "1 2 8.37758", "1 2 7", "`radius` and `mass`"),
        ("diameter density mass", "2 2 6.28319", "2 2 6.29", "`density` is `2`"),
        ("xs", "0.416667", "0.4167001", "`x` and `xs`"),
        ("xu", "-7.33333", "-7.3", "`x` and `xu`"),
        ("xsu ix", "2.41667 2", "2.41667 1", "`x` and `xsu`"),
    ] {
        let file =
            |row| dump_in("pp pp pp\n-1 3\n0 8\n0 8", &format!("x y z {columns}"), &[&format!("0.666667 1 1 {row}")]);
        assert_eq!(parse(file(agreed)).count(), 1);
        assert_refused(file(stale), &["line 10", "disagree", words]);
    }
}

#[test]
fn twins_agree_to_their_digits_and_no_further() {
    let spellings: [fn(f64) -> String; 4] =
        [|x| format!("{x:.8}"), |x| format!("{x:.5e}"), |x| format!("{x:.4}"), |x| (x as f32).to_string()];
    let mut dice = Dice::new(3);
    for spell in spellings.into_iter().cycle().take(400) {
        let (v, mass) = (dice.between(1.0, 30.0), dice.between(0.5, 200.0));
        let file =
            |p: f64| xyz(OURS, &[&format!("X 1 1 1 {} 0 0 {m} {m} {} 0 0", spell(v), spell(p), m = spell(mass))]);
        assert!((parse(file(mass * v)).velocities.unwrap()[0][0] - v).abs() < 1e-4);
        assert_refused(file(1.002 * mass * v), &["disagree"]);
    }
}

#[test]
fn momenta_without_masses_imply_those_of_the_elements() {
    for (column, rows) in [
        ("species:S:1", ["He 1 1 1 8.005204 0 0", "Au 4 4 4 0 -196.966569 0"]),
        ("Z:I:1", ["2 1 1 1 8.005204 0 0", "79 4 4 4 0 -196.966569 0"]),
    ] {
        let frame = parse(xyz(&format!("{column}:pos:R:3:momenta:R:3"), &rows));
        assert_eq!(frame.masses.unwrap(), [4.002602, 196.966569]);
        assert_eq!(frame.velocities.unwrap(), [[2.0, 0.0, 0.0], [0.0, -1.0, 0.0]]);
    }
    assert_eq!(parse(ase("species:S:1:pos:R:3", &["O 1. 1. 1."])).masses, Some(vec![15.999]));
    assert_eq!(parse(ase("species:S:1:pos:R:3:species_name:S:1", &["H 1. 1. 1. sand"])).masses, None);
    assert_refused(xyz("species:S:1:pos:R:3:momenta:R:3", &["sand 1 1 1 1 0 0"]), &["`sand`", "masses"]);
    assert_refused(ase("species:S:1:pos:R:3:mass:R:1:momenta:R:3", &["O 1. 1. 1. 2. 1. 0. 0."]), &["`mass`"]);
}

#[test]
fn a_density_column_gives_the_masses() {
    let in_dump = dump("x y z diameter density", &["4 4 4 3 2"]);
    for file in [in_dump, xyz("pos:R:3:density:R:1:radius:R:1", &["4 4 4 2 1.5"])] {
        assert!((parse(file).masses.unwrap()[0] - 9.0 * PI).abs() < 1e-13);
    }
    assert_eq!(parse(dump("x y z radius density mass", &["4 4 4 1 2 8.378"])).masses, Some(vec![8.378]));
    let argon = "species:S:1:pos:R:3:density:R:1:radius:R:1:momenta:R:3";
    assert!((parse(xyz(argon, &["Ar 4 4 4 2 1.5 9 0 0"])).velocity(0)[0] - 1.0 / PI).abs() < 1e-15);
    assert_refused(ase(argon, &["Ar 4. 4. 4. 2. 1.5 9. 0. 0."]), &["`density` disagrees with the elements"]);
}

#[test]
fn no_column_of_species_merges_balls_that_another_tells_apart() {
    let of = |rows: [&str; 3]| parse(dump("type element x y z", &rows));
    assert_eq!(names(&of(["1 C 1 1 1", "2 C 3 3 3", "1 C 5 5 5"])), ["1", "2", "1"]);
    assert_eq!(names(&of(["1 Si 1 1 1", "2 Si 3 3 3", "3 O 5 5 5"])), ["1", "2", "3"]);
    assert_eq!(names(&of(["1 Si 1 1 1", "2 O 3 3 3", "2 O 5 5 5"])), ["Si", "O", "O"]);
    let crossed = parse(xyz("species:S:1:pos:R:3:type:I:1", &["Ar 1 1 1 1", "Ar 3 3 3 2", "Ne 5 5 5 2"]));
    assert_eq!(names(&crossed), ["Ar-1", "Ar-2", "Ne-2"]);
}

#[test]
fn each_axis_of_a_dump_has_its_own_kind_of_coordinate() {
    for (columns, row, position, images) in [
        ("xu yu z", "10 2 3", [10.0, 2.0, 3.0], None),
        ("x ys zsu", "1 0.25 1.5", [1.0, 2.0, 12.0], None),
        ("xu y z ix iy iz", "10 2 3 1 -1 0", [10.0, 2.0, 3.0], Some(vec![[0, -1, 0]])),
        ("x y z xu yu zu", "1 2 3 17 -6 3", [1.0, 2.0, 3.0], Some(vec![[2, -1, 0]])),
    ] {
        let frame = parse(dump(columns, &[row]));
        assert_eq!((frame.dim, frame.positions, frame.images), (3, vec![position], images), "{columns}");
    }
}

#[test]
fn each_face_of_a_dump_stays_unless_it_follows_the_balls() {
    let of = |flags, top| parse(dump_in(&format!("{flags}\n0 8\n0 8\n0 8"), "x y z radius", &["2 2 0.5 0.5", top]));
    for (flags, top, depth) in [
        ("mm mm mm", "5 5 7.5 0.5", 8.0),
        ("pp pp fm", "5 5 3 0.5", 8.0),
        ("pp pp fm", "5 5 8 0.5", 9.0),
        ("pp pp fs", "5 5 8 0.5", 9.0),
    ] {
        let frame = of(flags, top);
        assert_eq!((frame.lengths, frame.positions[0]), (Some([8.0, 8.0, depth]), [2.0, 2.0, 0.5]), "{flags}");
        assert!(!frame.periodic.unwrap()[2]);
    }
}

#[test]
fn small_disks_in_a_data_file_are_disks() {
    let flat = ["1 1 0.1 1 1 1 0", "2 1 0.1 1 2 2 0"];
    let sides = "0 3 xlo xhi\n0 3 ylo yhi";
    let by_edges = "3 0 0 avec\n0 3 0 bvec\n0 0 1 cvec\n0 0 -0.5 abc origin";
    for cell in [&format!("{sides}\n-0.5 0.5 zlo zhi"), sides, by_edges] {
        assert_eq!(parse(data(cell, &flat)).lengths, Some([3.0, 3.0, 0.0]), "{cell}");
    }
    assert_eq!(parse(data(&format!("{sides}\n-2 2 zlo zhi"), &flat)).dim, 3);
    assert_eq!(parse(data(sides, &[flat[0], "2 1 0.1 1 2 2 0.25"])).dim, 3);
}

#[test]
fn an_upright_box_is_read_however_its_edges_are_given() {
    let ball = ["1 1 1 1 0 0 3 1 2 0"];
    let frame = parse(data("4 0 0 avec\n3e-16 5 0 bvec\n0 0 6 cvec\n-1 -2 0 abc origin", &ball));
    assert_eq!((frame.lengths, frame.positions), (Some([4.0, 5.0, 6.0]), vec![[1.0, 2.0, 3.0]]));
    assert_eq!(parse(data("0 4 xlo xhi\n0 5 ylo yhi\n0 6 zlo zhi\n3e-16 0 0 xy xz yz", &ball)).lengths, frame.lengths);
    assert_refused(data("4 0 0 avec\n0.01 5 0 bvec\n0 0 6 cvec", &ball), &["triclinic"]);
    assert_refused(data("4 0 0 avec\n0 5 xlo xhi", &ball), &["both"]);

    let turned = parse("1\nLattice=\"0 4 0 -5 0 0 0 0 6\" pbc=\"F T T\" Properties=pos:R:3:image:I:3\n-1 2 3 0 2 0\n");
    assert_eq!((turned.lengths, turned.periodic), (Some([5.0, 4.0, 6.0]), Some([true, false, true])));
    assert_eq!((turned.positions, turned.images), (vec![[4.0, 2.0, 3.0]], Some(vec![[-2, 0, 0]])));
}

#[test]
fn a_note_says_which_numbers_lammps_cannot_keep() {
    let said = |id: u32, image: i32| {
        let frame = parse(dump("id x y z ix iy iz", &[&format!("{id} 1 1 1 0 {image} 0")]));
        losses(Format::LammpsData, &frame).unwrap().concat()
    };
    assert_eq!([-513, -512, 511, 512].map(|image| said(1, image).contains("511")), [true, false, false, true]);
    assert_eq!([(1 << 31) - 1, 1 << 31].map(|id| said(id, 0).contains("2147483647")), [false, true]);
}
