//! Runs that go on from the files of earlier ones.

use crate::binary::Folder;

const CUBES: &str = "box = 6\ntime = 0.2\n[[body]]\ncount = 20\n";

/// With `end.csv`, the last state of twenty cubes.
fn after_cubes() -> Folder {
    let folder = Folder::new();
    folder.write("s.toml", CUBES);
    folder.json("run s.toml -o end.csv");
    folder
}

/// A checkpoint knows a trajectory by its length and its end, so the head can be made that of version 0.1.0.
#[test]
fn a_trajectory_of_version_0_1_0_keeps_its_columns() {
    for (end, added, separator, columns) in
        [("csv", ",shape,sx,sy,sz,lx,ly,lz", ",", 17), ("xyz", ":shape:S:1:size:R:3", " ", 16)]
    {
        let (folder, old, whole) = (Folder::new(), format!("old.{end}"), format!("whole.{end}"));
        folder.write("s.toml", CUBES);
        folder.json(&format!("run s.toml --time 0.4 --every 0.1 --trajectory {whole}"));
        folder.json(&format!("run s.toml --every 0.1 --trajectory {old} --checkpoint c"));
        let before = folder.text(&old);
        let (head, rest) = before.split_once(added).unwrap();
        let (line, rest) = rest.split_once('\n').unwrap();
        folder.write(&old, format!("{head}{line}\n{}{rest}", " ".repeat(added.len())));
        folder.json("resume c --time 0.4");

        let (resumed, whole) = (folder.text(&old), folder.text(&whole));
        let [resumed, whole] = [&resumed, &whole].map(|text| Vec::from_iter(text[before.len()..].lines()));
        assert!(resumed.len() == whole.len() && resumed.len() >= 40);
        for (short, full) in resumed.into_iter().zip(whole).filter(|(_, full)| *full != "20") {
            let fields = Vec::from_iter(full.split(separator).take(columns)).join(separator);
            assert_eq!(short, if full.contains("Properties=") { full.replace(added, "") } else { fields });
        }
    }
}

#[test]
fn what_a_file_of_bodies_would_override_is_refused() {
    let folder = after_cubes();
    folder.run("run end.csv --time 0 --mass 2").ends(2, &["end.csv", "leave out --mass"]);
    folder.run("run end.csv --time 0 --mass 1").ends(0, &[]);
    for change in ["--mass 2", "--set body.0.size=0.5", "--set body.0.name=die", "--set body.1.shape=sphere"] {
        folder.run(&format!("run s.toml --set input=end.csv {change}")).ends(2, &["none of its bodies", "`body."]);
    }
    folder.run("run s.toml --set input=end.csv --set body.1.shape=sphere --set body.1.count=0").ends(0, &[]);
    for start in ["lattice", "jammed"] {
        let outcome = folder.run(&format!("run end.csv --start {start}"));
        assert!(!outcome.ends(2, &["--start", "leave it out"]).stderr.contains("give"), "{outcome:?}");
    }
    let outcome = folder.run("run s.toml --set input=none.csv");
    assert_eq!(outcome.ends(2, &["cannot read"]).stderr.matches("none.csv").count(), 1);
}

#[test]
fn of_identical_tables_the_first_is_taken() {
    let folder = after_cubes();
    folder.write("twice.toml", format!("input = 'end.csv'\n{CUBES}[[body]]\ncount = 3"));
    assert_eq!(folder.json("run twice.toml")["digest"], folder.json("run end.csv --time 0.2")["digest"]);

    // Without the columns of shapes, a file cannot tell two sizes apart.
    let cut = |line: &str| Vec::from_iter(line.split(',').take(17)).join(",") + "\n";
    folder.write("end.csv", folder.text("end.csv").lines().map(cut).collect::<String>());
    folder.run("run twice.toml").ends(0, &[]);
    folder.run("run twice.toml --set body.1.size=0.5").ends(2, &["a name of its own"]);
}

#[test]
fn bodies_from_a_file_continue_once_that_file_is_gone() {
    let (folder, line) = (after_cubes(), "run end.csv --checkpoint c --continue");
    let whole = folder.json("run end.csv --time 0.4");
    folder.json(&format!("{line} --time 0.2"));
    std::fs::remove_file(folder.path("end.csv")).unwrap();
    assert_eq!(folder.json(&format!("{line} --time 0.4"))["digest"], whole["digest"]);
}

#[test]
fn no_exact_engine_goes_on_from_fixed_steps() {
    let (folder, line) = (Folder::new(), "run --balls 20 --density 0.1 --checkpoint c");
    folder.json(&format!("{line} --time 0.1 --engine stepped --dt 0.01"));
    for line in ["resume c --engine serial", &format!("{line} --continue")] {
        let outcome = folder.run(&format!("{line} --time 0.2"));
        assert!(!outcome.ends(2, &["checkpoint is of --engine stepped"]).stderr.contains("--dt"));
    }
    folder.run("resume c --time 0.2 --dt 0.02").ends(0, &[]);
}
