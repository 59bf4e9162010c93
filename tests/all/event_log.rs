//! The event log as Parquet.

use crate::binary::Folder;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

/// Over two full groups of rows.
const LONG: &str = "run --balls 300 --density 0.4 --start lattice --boundary wall,periodic,periodic --time 40";

/// The header and the rows, with every number as Rust prints it.
fn parquet(folder: &Folder, name: &str) -> Vec<Vec<String>> {
    let reader = SerializedFileReader::new(std::fs::File::open(folder.path(name)).unwrap()).unwrap();
    let header = reader.metadata().file_metadata().schema_descr().columns().iter().map(|it| it.name().to_owned());
    let cell = |(_, field): (&String, &Field)| match field {
        Field::Null => String::new(),
        Field::Str(text) => text.clone(),
        Field::UInt(id) => id.to_string(),
        Field::Double(number) => number.to_string(),
        other => panic!("{other:?}"),
    };
    let rows = reader.get_row_iter(None).unwrap().map(|row| row.unwrap().get_column_iter().map(cell).collect());
    std::iter::once(header.collect()).chain(rows).collect()
}

fn csv(folder: &Folder, name: &str) -> Vec<Vec<String>> {
    let cell = |text: &str| text.parse::<f64>().map_or(text.to_owned(), |number| number.to_string());
    folder.text(name).lines().map(|line| line.split(',').map(cell).collect()).collect()
}

#[test]
fn parquet_has_the_rows_of_csv_and_each_impulse_is_the_change_of_a_momentum() {
    let folder = Folder::new();
    folder.write("post.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let line = "run --dim 2 --balls 60 --mass 3 --density 0.3 --boundary wall --obstacle post.obj --restitution 0.9 \
                --thermostat andersen --time 20";
    folder.json(&format!("{line} --events e.csv"));
    folder.json(&format!("{line} --events e.PARQUET"));
    let mut rows = parquet(&folder, "e.PARQUET");
    let impulses: Vec<_> = rows.iter_mut().map(|row| row.pop().unwrap()).collect();
    assert_eq!((&rows, impulses[0].as_str()), (&csv(&folder, "e.csv"), "impulse"));

    let (mut velocities, mut kinds) = ([None::<[f64; 2]>; 60], std::collections::HashSet::new());
    for (row, impulse) in rows.iter().zip(&impulses).skip(1) {
        for (id, v) in [(2, 8), (3, 10)].into_iter().filter(|&(_, v)| !row[v].is_empty()) {
            let after = [v, v + 1].map(|column| row[column].parse::<f64>().unwrap());
            let Some(before) = velocities[row[id].parse::<usize>().unwrap()].replace(after) else { continue };
            let change = 3.0 * (after[0] - before[0]).hypot(after[1] - before[1]);
            assert!((change - impulse.parse::<f64>().unwrap()).abs() < 1e-12, "{row:?}: {impulse}, not {change}");
            kinds.insert(&row[1]);
        }
    }
    assert_eq!(kinds.len(), 4, "{kinds:?}");
}

#[test]
fn engines_stops_and_kills_leave_the_same_bytes() {
    let folder = Folder::new();
    let summary = folder.json(&format!("{LONG} --engine serial --events whole.parquet"));
    let events = summary["collisions"].as_u64().unwrap() + summary["wall_hits"].as_u64().unwrap();
    assert!(events > 2 << 16, "{events}");
    assert_eq!(parquet(&folder, "whole.parquet").len() as u64, 1 + events);

    let job = format!("{LONG} --events e.parquet --checkpoint c --continue --threads 2 --sectors 2");
    let stopped = folder.json(&job.replace("--time 40", "--time 1"));
    assert!(parquet(&folder, "e.parquet").len() as u64 > stopped["collisions"].as_u64().unwrap());
    let size = || folder.path("e.parquet").metadata().unwrap().len();
    drop(folder.spawn(&job).until(|| size() > 2_000_000));
    drop(folder.spawn(&format!("{job} --checkpoint-every 100ms")).until(|| size() > 12_000_000));
    folder.json(&job);
    assert!(folder.bytes("e.parquet") == folder.bytes("whole.parquet"));
}

#[test]
fn rigid_bodies_have_the_rows_of_csv_across_a_stop() {
    let folder = Folder::new();
    folder.write("s.toml", "density = 0.1\n[[body]]\nshape = 'cube'\ncount = 8\n");
    folder.json("run s.toml --time 4 --events e.csv");
    folder.json("run s.toml --time 2 --events e.parquet --checkpoint c");
    folder.json("resume c --time 4");
    let rows = parquet(&folder, "e.parquet");
    assert!(rows.len() > 5);
    assert_eq!(rows, csv(&folder, "e.csv"));
}

#[test]
fn a_log_may_be_empty_but_is_never_cut_from_another_runs_file() {
    let folder = Folder::new();
    folder.json("run --balls 1 --box 5 --events none.parquet");
    assert_eq!(parquet(&folder, "none.parquet").len(), 1);
    folder.json("run --balls 50 --time 1 --events e.parquet --checkpoint c");
    folder.json("run --balls 50 --time 1 --events e.parquet --seed 9 --force");
    folder.run("resume c --time 2").ends(2, &["e.parquet", "replaced"]);
    folder.run("run --balls 50 --log l.parquet").ends(2, &["only --events"]);
}
