//! The scenario file.

use super::*;
use crate::binary::Folder;
use std::path::Path;

const SAMPLE: &str = include_str!("../../samples/scenario-v1.toml");

#[test]
fn the_sample_of_version_1_gives_the_run_that_it_always_gave() {
    let sample = Scenario::from_toml(SAMPLE).unwrap();
    assert_eq!(Scenario::from_toml(&sample.to_toml().unwrap()).unwrap(), sample);
    assert_eq!(on_every_engine(&sample).1.digest, "42a46fb9b2db721b");
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let (folder, windows) = (Folder::new(), format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")));
    folder.write("utf8.toml", &windows);
    folder.write("utf16.TOML", windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for name in ["utf8.toml", "utf16.TOML"] {
        assert_eq!(Scenario::from_input(folder.path(name)).unwrap(), Scenario::from_toml(SAMPLE).unwrap());
    }
}

#[test]
fn a_wrong_key_or_value_is_shown_with_its_line_and_the_right_one() {
    for (text, parts) in [
        ("balls = 5\ndensty = 0.3", ["line 2", "did you mean `density`?"]),
        ("Wall-Restitution = 1", ["line 1", "did you mean `wall_restitution`?"]),
        ("phi = 0.3", ["line 1", "did you mean `density`?"]),
        ("threads = 2", ["line 1", "[engine]"]),
        ("[engine]\nthreads = 2\ntime = 5", ["line 3", "top of the file"]),
        ("[[species]]\nradius = 1\n[[species]]\nradus = 2", ["line 4", "did you mean `radius`?"]),
        ("start = \"latice\"", ["line 1", "did you mean `lattice`?"]),
        ("\n\nballs = \"many\"", ["line 3", "many"]),
        ("box = [1, 2, 3, 4]", ["line 1", "too many"]),
        ("version = 3\nnew_key = 1", ["version 3", "newer warpball"]),
    ] {
        assert_says(&Scenario::from_toml(text).unwrap_err().to_string(), &parts);
    }
}

#[test]
fn an_empty_file_is_not_taken_for_the_default_run() {
    let folder = Folder::new();
    folder.write("failed.json", "\n");
    assert_says(&Scenario::from_input(folder.path("failed.json")).unwrap_err().to_string(), &["failed.json", "empty"]);
}

#[test]
fn paths_count_from_the_file() {
    let folder = Folder::new();
    folder.write("a.toml", "input = 'in.csv'\n[output]\nstate = 'out/end.csv'");
    let read = Scenario::from_file(folder.path("a.toml")).unwrap();
    assert_eq!((read.input, read.output.state), (Some(folder.path("in.csv")), Some(folder.path("out/end.csv"))));
}

#[test]
fn any_key_can_be_set_from_text() {
    let mut changed = scenario("temperature = 2; [[species]]; name = 'big'");
    for (key, text) in [
        ("balls", "1e3"),
        ("box", "4,5,6"),
        ("speed", "1"),
        ("seed", "18446744073709551615"),
        ("species.big.radius", "2"),
        ("species.1.name", "7"),
        ("output.wall_limit", "1:30:00"),
        ("engine", "serial"),
        ("engine.history-memory", "2KiB"),
    ] {
        changed.set(key, text).unwrap();
    }
    let expected = "balls = 1000; box = [4, 5, 6]; speed = 1; seed = '18446744073709551615';
        species = [{name = 'big', radius = 2}, {name = '7'}]; engine = {kind = 'serial', history_memory = 2048};
        output.wall_limit = '90m'";
    assert_eq!(changed, scenario(expected));
    assert_says(&changed.set("engine.thread", "2").unwrap_err().to_string(), &["did you mean `threads`?"]);
    assert_eq!(changed, scenario(expected));
}

#[test]
fn a_flag_displaces_the_key_that_it_would_contradict() {
    for (file, flags, expected) in [
        ("balls = 9; density = 0.1", "box = 20", "balls = 9; box = 20"),
        ("balls = 9; box = [8, 16]", "density = 0.1", "balls = 9; density = 0.1; aspect = [8, 16]"),
        ("box = 20; density = 0.1", "density = 0.2", "box = 20; density = 0.2"),
        (
            "speed = 1; engine.pin = true",
            "temperature = 2; engine.threads = 3",
            "temperature = 2; engine = {pin = true, threads = 3}",
        ),
    ] {
        let mut file = scenario(file);
        file.overlay(&scenario(flags)).unwrap();
        assert_eq!(file, scenario(expected));
    }
}

#[test]
fn a_summary_runs_again_to_the_same_digest() {
    let folder = Folder::new();
    folder.write("sample.toml", SAMPLE);
    folder.write("in.csv", "x,y\n0,0\n2,0.5\n4,0\n");
    for (index, line) in [
        "sample.toml",
        "in.csv --output end.csv --thermostat andersen",
        "--box 6 --density 0.2 --time 1",
        "--box 6 --density 0.2 --balls 30 --time 1 --collision random",
        "--balls 40 --start sediment --time 1",
        "--balls 64 --dim 2 --density 0.87 --time 0.1",
        "--balls 80 --start blast --time 1 --thermostat rescale --seed 18446744073709551615",
    ]
    .into_iter()
    .enumerate()
    {
        let summary = folder.json(&format!("run {line}"));
        folder.write(&format!("{index}.json"), summary.to_string());
        assert_eq!(folder.json(&format!("run {index}.json"))["digest"], summary["digest"], "{line}");
    }
}

#[test]
fn every_example_starts() {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples")).unwrap();
    let paths: Vec<_> =
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("toml".as_ref())).collect();
    assert!(paths.len() >= 20);
    for path in paths {
        let mut example = Scenario::from_file(&path).unwrap();
        if example.has_bodies() {
            continue;
        }
        if path.ends_with("jamming.toml") || path.ends_with("glass.toml") {
            (example.balls, example.growth.pressure) = (Some(100), Some(1e3));
        }
        if example.start.is_some() {
            example.balls = example.balls.min(Some(4000));
        }
        assert_eq!(Some(first(&example).0.count() as u64), example.balls, "{}", path.display());
    }
}
