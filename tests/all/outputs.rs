//! The files of a run: what they hold, and that nothing is lost or replaced.

use crate::binary::Folder;
use warpball::formats;

const SMALL: &str = "run --balls 200 --time 1";
/// Only a fault or a signal ends this one.
const ENDLESS: &str = "run --balls 200 --time 1e6";

#[test]
fn the_event_log_of_two_balls_holds_the_closed_form() {
    let folder = Folder::new();
    folder.write("in.csv", "x,y,vx,vy\n2,5,1,0\n5,5,0,0\n");
    folder.json("run in.csv --box 10 --boundary wall --time 7 --events e.csv --output end.csv");
    assert_eq!(
        folder.text("e.csv"),
        "time,kind,a,b,ax,ay,bx,by,avx,avy,bvx,bvy\n\
         2.0,ball,0,1,4.0,5.0,5.0,5.0,0.0,0.0,1.0,0.0\n\
         6.5,wall,1,1,9.5,5.0,,,-1.0,0.0,,\n"
    );
    let end = formats::read(&folder.path("end.csv"), Default::default()).unwrap();
    assert_eq!((end.time, end.positions), (Some(7.0), vec![[4.0, 5.0, 0.0], [9.0, 5.0, 0.0]]));
}

#[test]
fn every_file_has_the_same_bytes_on_any_engine_and_thread_count() {
    let write = |engine: &str| {
        let folder = Folder::new();
        let files = "--events e.csv --trajectory t.gsd --every 0.1 --log l.csv --output o.xyz --tables . --measure rdf";
        let summary = folder.json(&format!("{SMALL} --boundary wall,wall,periodic {files} {engine}"));
        let events = summary["collisions"].as_u64().unwrap() + summary["wall_hits"].as_u64().unwrap();
        assert_eq!(folder.text("e.csv").lines().count() as u64, 1 + events);
        assert_eq!(folder.names(), ["blocks.csv", "e.csv", "l.csv", "o.xyz", "rdf.csv", "t.gsd"]);
        folder.names().iter().map(|name| folder.bytes(name)).collect::<Vec<_>>()
    };
    let serial = write("--engine serial");
    for engine in ["--engine oracle", "--threads 2 --sectors 2", "--threads 3 --sectors 8"] {
        assert!(write(engine) == serial, "{engine}");
    }
}

#[test]
fn frames_fall_at_exact_times_from_the_start_to_the_end() {
    let folder = Folder::new();
    folder.json("run --balls 20 --time 0.3 --every 0.1 --trajectory t.xyz --output end.xyz");
    let frame = |name, frame| {
        let mut options = formats::ReadOptions::default();
        options.frame = frame;
        formats::read(&folder.path(name), options)
    };
    let times: Vec<_> = (0..9).map_while(|index| frame("t.xyz", Some(index)).ok()?.time).collect();
    assert_eq!(times, [0.0, 0.1, 0.2, 0.3]);
    assert_eq!(frame("t.xyz", Some(3)).unwrap().positions, frame("end.xyz", None).unwrap().positions);
}

#[test]
fn an_output_that_cannot_be_written_fails_before_the_run_and_leaves_nothing() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("d.csv")).unwrap();
    for (flags, words) in [
        ("--output nowhere/o.csv", ["--output", "no folder nowhere"]),
        ("--checkpoint nowhere/c", ["--checkpoint", "no folder nowhere"]),
        (&format!("--output {}.csv", "n".repeat(248)), ["--output", "cannot write"]),
        ("--output d.csv --force", ["d.csv", "folder"]),
        ("--output o.unknown", ["o.unknown", ".gsd"]),
        ("--output o.algs4", ["algs4", "error"]),
        ("--trajectory t.data", ["t.data", "one frame"]),
        ("--events e.csv.gz", ["e.csv.gz", "plain"]),
        ("--output ./l.csv", ["--log", "same file"]),
        ("--tables . --output blocks.csv", ["--tables", "same file"]),
    ] {
        folder.run(&format!("{ENDLESS} --log l.csv {flags}")).ends(2, &words);
        assert_eq!(folder.names(), ["d.csv"], "{flags}");
    }
}

#[test]
fn a_file_is_replaced_only_with_force_and_only_by_a_run_that_starts() {
    for flag in ["--output", "--trajectory", "--events", "--log", "--checkpoint", "--report"] {
        let folder = Folder::new();
        folder.write("old.csv", "precious");
        folder.run(&format!("{ENDLESS} {flag} old.csv")).ends(2, &[flag, "old.csv", "--force"]);
        folder.run(&format!("{ENDLESS} {flag} old.csv --force --density 0.99")).ends(2, &[]);
        assert_eq!(folder.text("old.csv"), "precious", "{flag}");
        folder.json(&format!("run --balls 20 --time 0.1 {flag} old.csv --force"));
        assert!(folder.bytes("old.csv").len() > 50 && folder.names() == ["old.csv"], "{flag}");
    }
}

#[cfg(unix)]
#[test]
fn an_input_is_never_replaced_under_any_of_its_names() {
    let folder = Folder::new();
    folder.json("run --balls 20 --time 0 --output in.csv");
    folder.write("s.toml", "input = \"in.csv\"");
    std::os::unix::fs::symlink("in.csv", folder.path("soft.csv")).unwrap();
    std::fs::hard_link(folder.path("in.csv"), folder.path("hard.csv")).unwrap();
    let before = folder.bytes("in.csv");
    for flags in ["--output in.csv", "--events soft.csv", "--trajectory hard.csv", "--report s.toml"] {
        folder.run(&format!("run s.toml --force {flags}")).ends(2, &["input"]);
    }
    assert_eq!(folder.bytes("in.csv"), before);
}

#[cfg(target_os = "linux")]
#[test]
fn an_output_on_stdout_has_it_to_itself_and_appends() {
    for (flag, name) in [("--events", "f.csv"), ("--output", "f.csv"), ("--trajectory", "f.xyz")] {
        let folder = Folder::new();
        let line = format!("run --balls 20 --time 1 {flag}");
        folder.json(&format!("{line} {name}"));
        assert_eq!(folder.run(&format!("{line} -")).ends(0, &["digest"]).stdout, folder.text(name));
        folder.shell(&format!("echo first > all; \"$W\" {line} /dev/stdout >> all")).ends(0, &[]);
        assert_eq!(folder.text("all"), format!("first\n{}", folder.text(name)));
        folder.run(&format!("{line} /dev/stdout --json")).ends(2, &["--json"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_or_a_closed_pipe_ends_the_run_with_status_1() {
    let folder = Folder::new();
    for flag in ["--output", "--trajectory", "--events", "--log", "--checkpoint"] {
        folder.run(&format!("{ENDLESS} {flag} /dev/full")).ends(1, &["/dev/full", "No space"]);
    }
    folder.shell(&format!("\"$W\" {SMALL} > /dev/full")).ends(1, &["No space"]);
    // A limit on the size of files is a disk that fills up during the run.
    for flags in ["--events e.csv", "--trajectory t.gsd --every 0.1"] {
        folder.shell(&format!("ulimit -f 100; \"$W\" {ENDLESS} {flags}")).ends(1, &["cannot write", "too large"]);
    }
    for flags in ["--events /dev/stdout", "--trajectory /dev/stdout --every 0.1"] {
        let piped = folder.shell(&format!("(\"$W\" {ENDLESS} -q {flags}; echo $? >&2) | head -n 1"));
        let said: Vec<_> = piped.stderr.lines().filter(|line| !line.starts_with("note:")).collect();
        assert_eq!((piped.stdout.lines().count(), said), (1, vec!["1"]), "{flags}");
    }
}

#[cfg(unix)]
#[test]
fn a_failed_last_write_keeps_the_old_file_and_still_prints_the_summary() {
    let folder = Folder::new();
    folder.write("o.csv", "precious");
    let outcome = folder.shell(&format!("ulimit -f 4; \"$W\" {SMALL} --output o.csv --force --json"));
    assert_eq!(outcome.ends(1, &["o.csv"]).json()["time"], 1.0);
    assert!(folder.text("o.csv") == "precious" && folder.names() == ["o.csv"]);
}

#[test]
fn logarithmic_frames_fall_four_to_each_doubling_on_any_engine_and_across_a_stop() {
    let folder = Folder::new();
    let line = "run --balls 100 --every 0.1 --frame-spacing log";
    folder.json(&format!("{line} --time 1.6 --engine oracle --trajectory a.xyz"));
    folder.json(&format!("{line} --time 0.4 --threads 2 --sectors 2 --trajectory b.xyz --checkpoint c"));
    folder.json("resume c --time 1.6");
    assert_eq!(folder.text("a.xyz"), folder.text("b.xyz"));
    let frames = formats::read_all(&folder.path("a.xyz"), None).unwrap();
    let times: Vec<f64> = frames.map(|frame| frame.unwrap().time.unwrap()).collect();
    assert_eq!((times.len(), times[0], times[1], times[5], times[17]), (18, 0.0, 0.1, 0.2, 1.6));
    assert!(times[1..].windows(2).all(|two| ((two[1] / two[0]).powi(4) - 2.0).abs() < 1e-12));
}
