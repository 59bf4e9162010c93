//! `warpball phold`, as a user runs it.

use crate::binary::Folder;
use serde_json::Value;

const SMALL: &str = "phold --processes 200 --time 50";

#[test]
fn every_way_of_running_phold_gives_the_serial_checksum() {
    let folder = Folder::new();
    let serial = folder.json(&format!("{SMALL} --engine serial"));
    // Each of 200 events hops once in unit time, with a variance of 0.81 a hop.
    let committed = serial["committed"].as_f64().unwrap();
    assert!((committed - 10_000.0).abs() < 400.0 && serial["warp"].is_null());
    for flags in ["1", "2 --pin", "3 --window 9", "2 --sync conservative", "2 --history-memory 1kB"] {
        let parallel = folder.json(&format!("{SMALL} --threads {flags}"));
        assert_eq!(parallel["checksum"], serial["checksum"], "{flags}");
        assert_eq!(parallel["warp"]["committed"], serial["committed"], "{flags}");
    }
    assert_ne!(folder.json(&format!("{SMALL} --seed 2"))["checksum"], serial["checksum"]);
}

#[test]
fn the_remote_share_sets_the_traffic() {
    let folder = Folder::new();
    for remote in [0.0, 0.25, 1.0] {
        let warp = &folder.json(&format!("{SMALL} --threads 2 --sync conservative --remote {remote}"))["warp"];
        let crossing = warp["messages"].as_f64().unwrap() / warp["committed"].as_f64().unwrap();
        assert!((crossing - remote / 2.0).abs() < 0.02, "{remote}: {crossing}");
    }
}

#[test]
fn phold_writes_its_report_and_trace_and_replaces_neither_unasked() {
    let (folder, line) = (Folder::new(), format!("{SMALL} --threads 2 --report r.html --trace t.json"));
    folder.json(&line);
    let page = folder.text("r.html");
    assert!(page.contains("Local clocks and GVT") && !page.contains("NaN") && !page.contains("http"));
    let trace: Value = serde_json::from_str(&folder.text("t.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    assert!(
        [1, 2].iter().all(|&thread| events.iter().any(|event| event["name"] == "events" && event["tid"] == thread))
    );
    folder.run(&line).ends(2, &["r.html", "--force"]);
    folder.json(&format!("{line} --force --population 2"));
    folder.json("phold --time 0 --report empty.html");
    assert!(!folder.text("empty.html").contains("NaN"));
}

#[test]
fn phold_refuses_a_model_that_cannot_run() {
    let cases = [
        ("--processes 0", "--processes"),
        ("--processes 1e12", "at most"),
        ("--remote 1.5", "--remote"),
        ("--remote nan", "--remote"),
        ("--lookahead -1", "--lookahead"),
        ("--lookahead 0 --mean 0", "too small"),
        ("--time inf", "--time"),
        ("--threads 0", "threads"),
        ("--window -1", "window"),
        ("--engine serial --trace t.json", "--engine serial"),
    ];
    for (flags, cause) in cases {
        Folder::new().run(&format!("phold {flags}")).ends(2, &[cause]);
    }
}
