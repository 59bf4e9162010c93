//! Restarts that lose nothing.

use crate::binary::{Folder, physics_of};
use serde_json::Value;

const FILES: [&str; 6] = ["t.gsd", "e.csv", "l.csv", "o.csv", "m/msd.csv", "m/rdf.csv"];
const STUDY: &str = "run --balls 200 --warmup 0.5 --measure all --checkpoint c \
                     --trajectory t.gsd --every 0.25 --events e.csv --log l.csv --output o.csv --tables m";
const ENDLESS: &str = "run --balls 200 --time 1e6";

/// Asserts that the folder holds what an unbroken run of `line` leaves, and that `summary` is that run's.
#[track_caller]
fn assert_unbroken(folder: &Folder, summary: &Value, line: &str) {
    let unbroken = Folder::new();
    assert_eq!(physics_of(summary), physics_of(&unbroken.json(&format!("{line} --engine serial"))));
    for name in FILES {
        assert!(folder.bytes(name) == unbroken.bytes(name), "{name} differs");
    }
}

fn size(folder: &Folder, name: &str) -> u64 {
    folder.path(name).metadata().map_or(0, |file| file.len())
}

#[test]
fn a_run_extended_on_other_engines_is_the_unbroken_run() {
    let walls = "--dim 2 --gravity 1 --restitution 0.9 --thermostat andersen --wall-temperature 2";
    for laws in ["", "--thermostat rescale --thermostat-every 0.5 --restitution 0.9", walls] {
        let folder = Folder::new();
        folder.json(&format!("{STUDY} {laws} --time 0.6 --threads 2 --sectors 4"));
        folder.json("resume c --time 1 --engine oracle");
        folder.json("resume c --time 2.5 --engine serial");
        let summary = folder.json("resume c --time 5 --threads 3 --sectors 6");
        assert_unbroken(&folder, &summary, &format!("{STUDY} {laws} --time 5"));
    }
}

#[test]
fn displacements_stay_unwrapped_over_a_restart() {
    let folder = Folder::new();
    let side = folder
        .json("run --balls 32 --density 0.05 --time 40 --measure msd --set measure.max_lag=60 --checkpoint c")["box"]
        [0]
    .as_f64()
    .unwrap();
    folder.json("resume c --time 80 --tables m");
    let table = folder.text("m/msd.csv");
    let column = table.lines().next().unwrap().split(',').position(|name| name == "msd").unwrap();
    let values: Vec<f64> =
        table.lines().skip(1).map(|row| row.split(',').nth(column).unwrap().parse().unwrap()).collect();
    assert!(values.iter().all(|value| value.is_finite()));
    // No two points of the box are this far apart.
    assert!(*values.last().unwrap() > 3.0 * side * side, "{table}");
}

#[test]
fn resuming_an_older_checkpoint_cuts_the_files_back_to_it() {
    let folder = Folder::new();
    folder.json(&format!("{STUDY} --time 1"));
    let older = folder.bytes("c");
    folder.json("resume c --time 3");
    folder.write("c", older);
    // It knows nothing of the final state that the later job wrote.
    folder.run("resume c --time 2").ends(2, &["o.csv", "--force"]);
    assert_unbroken(&folder, &folder.json("resume c --time 2 --force"), &format!("{STUDY} --time 2"));
}

#[test]
fn kills_at_any_moment_lose_and_double_nothing() {
    let (folder, line) = (Folder::new(), format!("{STUDY} --time 12"));
    let job = format!("{line} --continue --checkpoint-every 10ms --threads 2 --sectors 4");
    drop(folder.spawn(&job).until(|| folder.path("c.partial").exists() || folder.path("c").exists()));
    drop(folder.spawn(&job).until(|| folder.path("e.csv").exists()));
    for bytes in [100_000, 500_000, 900_000, 1_400_000] {
        let running = folder.spawn(&job).until(|| size(&folder, "e.csv") > bytes);
        drop(running.until(|| bytes < 600_000 || folder.path("c.partial").exists()));
    }
    assert_unbroken(&folder, &folder.json(&job), &line);
}

#[test]
fn one_job_script_is_resubmitted_until_it_exits_0() {
    let (folder, line) = (Folder::new(), format!("{STUDY} --time 1"));
    let job = format!("{line} --continue --wall-limit 0.001s --json");
    let first = folder.run(&job);
    assert_eq!(first.ends(75, &["wall limit", "warpball resume c"]).json()["finished"], false);
    assert!(!folder.path("o.csv").exists(), "there is no final state yet");
    let last = (0..1000).map(|_| folder.run(&job)).find(|outcome| outcome.status != Some(75)).unwrap();
    assert_unbroken(&folder, &last.ends(0, &[]).json(), &line);
    assert_unbroken(&folder, &folder.run(&job).ends(0, &["reached its end"]).json(), &line);
}

#[cfg(unix)]
#[test]
fn each_signal_saves_and_exits_75() {
    for signal in ["TERM", "INT", "USR1"] {
        let folder = Folder::new();
        let running = folder.spawn(&format!("{STUDY} --time 1e6 --json")).until(|| size(&folder, "e.csv") > 10_000);
        let time = running.signal(signal).ends(75, &[signal]).json()["time"].as_f64().unwrap();
        let end = time.ceil() + 1.0;
        let resumed = folder.run(&format!("resume c --time {end} --json"));
        resumed.ends(0, &[&format!("resuming at time {time}")]);
        assert_unbroken(&folder, &resumed.json(), &format!("{STUDY} --time {end}"));
    }
}

#[test]
fn an_early_stop_with_no_checkpoint_writes_the_state_that_it_reached() {
    let folder = Folder::new();
    let stopped = folder.run(&format!("{ENDLESS} --wall-limit 0.02s --output o.csv --json"));
    let time = stopped.ends(75, &["--checkpoint"]).json()["time"].as_f64();
    assert_eq!(warpball::formats::read(&folder.path("o.csv"), Default::default()).unwrap().time, time);
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_last_checkpoint_whole() {
    let folder = Folder::new();
    folder.json("run --balls 200 --time 1 --checkpoint c");
    let before = folder.bytes("c");
    folder.shell("ulimit -f 8; \"$W\" resume c --time 1e6 --checkpoint-every 10ms").ends(1, &["cannot write c"]);
    assert!(folder.bytes("c") == before && folder.names() == ["c"]);
    assert_eq!(folder.json("resume c --time 2")["digest"], folder.json("run --balls 200 --time 2")["digest"]);
}

#[test]
fn a_truncated_corrupt_newer_or_foreign_file_is_refused_and_left_alone() {
    let (folder, line) = (Folder::new(), "run --balls 50 --time 1 --checkpoint c");
    folder.json(line);
    let whole = folder.bytes("c");
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 2], &whole[at + 1..]].concat();
    for (bytes, word) in [
        (whole[..whole.len() / 2].to_vec(), "truncated"),
        (Vec::new(), "truncated"),
        (changed(whole.len() - 100), "corrupt"),
        (changed(16), "newer"),
        (b"x,y\n1,1\n".to_vec(), "not a warpball checkpoint"),
    ] {
        folder.write("c", &bytes);
        folder.run("resume c").ends(2, &[word]);
        folder.run(&format!("{line} --continue --force")).ends(2, &[word]);
        assert_eq!(folder.bytes("c"), bytes);
    }
}

#[test]
fn continue_takes_only_its_own_checkpoint() {
    let folder = Folder::new();
    folder.json("run --balls 50 --time 0 --output in.csv");
    let job = "run in.csv --time 1 --checkpoint c --continue";
    let (first, saved) = (folder.json(job), folder.bytes("c"));
    folder.run(&format!("{job} --restitution 0.5")).ends(2, &["another run", "`restitution`", "--force"]);
    folder.run(&format!("{job} --time 0.5")).ends(2, &["--time 0.5"]);
    folder.run("run c").ends(2, &["warpball resume c"]);
    folder.json("run --balls 50 --time 0 --output in.csv --seed 2 --force");
    folder.run(job).ends(2, &["input file has changed"]);
    assert_eq!(folder.bytes("c"), saved);
    let restarted = folder.json(&format!("{job} --force"));
    assert_ne!(restarted["digest"], first["digest"]);
    assert_eq!(restarted["digest"], folder.json("run in.csv --time 1")["digest"]);
}

#[test]
fn a_copied_folder_goes_on_in_the_copy() {
    let folder = Folder::new();
    let [original, copy] = ["original", "copy"].map(|name| folder.path(name));
    [&original, &copy].into_iter().try_for_each(std::fs::create_dir).unwrap();
    folder.json(&format!("run --balls 50 --time 1 --checkpoint original/c --events {}/e.csv", original.display()));
    let events = folder.bytes("original/e.csv");
    folder.write("copy/c", folder.bytes("original/c"));
    folder.write("copy/e.csv", &events);
    folder.json("resume copy/c --time 2");
    folder.json("run --balls 50 --time 2 --events unbroken.csv");
    assert!(folder.bytes("original/e.csv") == events && folder.bytes("copy/e.csv") == folder.bytes("unbroken.csv"));
}

#[test]
fn a_file_that_another_run_has_written_is_not_cut_and_a_lost_one_starts_again() {
    for (flags, name) in [("--events e.csv", "e.csv"), ("--trajectory t.xyz --every 0.5", "t.xyz")] {
        let folder = Folder::new();
        folder.json(&format!("run --balls 50 --time 1 --checkpoint c {flags}"));
        folder.json(&format!("run --balls 50 --time 3 --seed 2 --force {flags}"));
        let theirs = folder.bytes(name);
        folder.run("resume c --time 2").ends(2, &[name, "original"]);
        assert_eq!(folder.bytes(name), theirs);
        std::fs::remove_file(folder.path(name)).unwrap();
        folder.run("resume c --time 2").ends(0, &[name, "is gone"]);
        assert!(size(&folder, name) > 1000);
    }
}

#[cfg(unix)]
#[test]
fn a_job_submitted_twice_is_refused_the_second_time() {
    let folder = Folder::new();
    let job = format!("{ENDLESS} --checkpoint c --log l.csv --continue");
    let _first = folder.spawn(&job).until(|| size(&folder, "l.csv") > 200);
    folder.run(&job).ends(2, &["another run is writing"]);
    folder.run("resume c --log /dev/null").ends(2, &["--checkpoint c", "another run is writing"]);
}

/// Written by `warpball run --balls 32 --dim 2 --density 0.4 --boundary periodic,wall --gravity 0.5 --restitution 0.95
/// --thermostat andersen --warmup 0.5 --time 2 --measure all --set measure.bins=4 --log /dev/null --checkpoint FILE`.
/// It is never written again: a change that breaks it breaks users' checkpoints.
const SAMPLE: &[u8] = include_bytes!("../samples/format-1.ckpt");

#[track_caller]
fn assert_resumes_as_the_sample(checkpoint: &[u8]) {
    let folder = Folder::new();
    folder.write("c", checkpoint);
    let summary = folder.json("resume c --time 6");
    assert_eq!((summary["digest"].as_str(), summary["collisions"].as_u64()), (Some("3d81331a5226b9ed"), Some(342)));
    assert!((summary["pressure"]["value"].as_f64().unwrap() - 0.9623625088).abs() < 1e-9, "{summary}");
}

#[cfg(unix)]
#[test]
fn the_sample_of_format_1_resumes_to_its_pinned_digest() {
    assert_resumes_as_the_sample(SAMPLE);
}

#[cfg(unix)]
#[test]
fn a_key_that_a_later_version_adds_to_the_header_is_skipped() {
    const EXTRA: &[u8] = b"\xa5later\x92\x01\x02";
    let length = u64::from_le_bytes(SAMPLE[24..32].try_into().unwrap()) + EXTRA.len() as u64;
    let mut file = [&SAMPLE[..24], &length.to_le_bytes(), &SAMPLE[32..40]].concat();
    file.extend(crc32fast::hash(&file).to_le_bytes());
    // The first byte of a small map counts its entries.
    file.extend([&[SAMPLE[44] + 1], EXTRA, &SAMPLE[45..SAMPLE.len() - 4]].concat());
    file.extend(crc32fast::hash(&file).to_le_bytes());
    assert_resumes_as_the_sample(&file);
}
