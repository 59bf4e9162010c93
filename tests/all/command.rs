//! The command line: its summary, its flags and its exit statuses.

use crate::binary::{Folder, physics_of};
use serde_json::{Value, json};

const SMALL: &str = "--balls 200 --density 0.3 --time 1";

#[test]
fn the_json_summary_has_every_promised_key_and_is_all_of_stdout() {
    let summary = Folder::new().json(&format!("run {SMALL} --threads 2 --sectors 2"));
    let keys = "balls dim box packing_fraction number_density time seed engine version collisions wall_hits digest \
                sector_crossings cell_crossings pair_tests kinetic_energy energy_drift temperature min_gap \
                pressure/value pressure/error compressibility/value compressibility/error \
                setup_seconds run_seconds collisions_per_second simd scenario \
                warp/threads warp/sectors warp/processed warp/committed warp/rolled_back warp/efficiency \
                warp/messages warp/stragglers warp/anti_messages warp/gvt_rounds";
    for key in keys.split_whitespace() {
        assert!(summary.pointer(&format!("/{key}")).is_some_and(|value| !value.is_null()), "{key} in {summary}");
    }
    let number = |key: &str| summary[key].as_f64().unwrap();
    let volume = summary["box"][0].as_f64().unwrap().powi(3);
    assert!((200.0 * std::f64::consts::PI / 6.0 / volume - 0.3).abs() < 1e-12);
    assert!((number("number_density") * volume - 200.0).abs() < 1e-9);
    assert!((number("kinetic_energy") - 1.5 * 199.0).abs() < 1e-9 && number("energy_drift").abs() < 1e-13);
    assert_eq!(number("collisions_per_second"), number("collisions") / number("run_seconds"));
    assert_eq!(summary["warp"]["committed"], summary["collisions"]);
    assert_eq!(summary["peak_memory_bytes"].is_u64(), cfg!(target_os = "linux"));
}

#[test]
fn no_engine_flag_and_no_output_changes_a_result() {
    let folder = Folder::new();
    let line = format!("run {SMALL} --boundary wall,periodic,periodic --thermostat rescale --thermostat-every 0.3");
    let serial = folder.json(&format!("{line} --engine serial"));
    assert!(serial["warp"].is_null() && serial["wall_hits"].as_u64() > Some(0));
    for flags in [
        "--engine oracle",
        "--threads 3 --sectors 2x2x1 --window 0.05 --history-memory 1MB --pin --balance off --simd portable",
        "--engine serial --search lists",
        "--threads 2 --search cells",
        "--threads 2 --sectors 2 --rollback sector",
        "--threads 2 --sectors 2 --sync conservative",
        "--trajectory t.gsd --every 0.07 --events e.csv --log l.csv --checkpoint c --checkpoint-every 5ms",
        "--output o.xyz --report r.html --tables tables",
    ] {
        assert_eq!(physics_of(&folder.json(&format!("{line} {flags}"))), physics_of(&serial), "{flags}");
    }
}

#[test]
fn the_table_for_people_shows_the_same_run() {
    let folder = Folder::new();
    let (summary, text) = (folder.json(&format!("run {SMALL}")), folder.run(&format!("run {SMALL}")));
    let value = |label| text.stdout.lines().find_map(|line| line.strip_prefix(label)).unwrap().trim();
    assert_eq!(value("digest"), summary["digest"]);
    assert_eq!(value("collisions"), summary["collisions"].to_string());
}

#[test]
fn a_run_in_which_nothing_can_happen_ends_at_once_with_null_estimates() {
    let folder = Folder::new();
    for start in ["--balls 0 --box 5", "--balls 1 --box 5", "--balls 50 --temperature 0"] {
        for engine in ["--engine serial", "--engine oracle", "--threads 2 --sectors 4"] {
            let summary = folder.json(&format!("run {start} {engine} --time 1e30"));
            assert_eq!((&summary["time"], &summary["collisions"]), (&json!(1e30), &json!(0)), "{start} {engine}");
            assert!(summary["mean_free_time"].is_null(), "{summary}");
        }
    }
    let empty = folder.json("run --balls 0 --box 5");
    for key in ["temperature", "energy_drift", "min_gap", "pressure", "compressibility"] {
        assert_eq!(empty[key], Value::Null, "{key}");
    }
}

#[test]
fn flags_override_a_scenario_file_and_a_summary_runs_again() {
    let folder = Folder::new();
    folder.write("s.toml", "balls = 100\ndensity = 0.2\ntime = 5\n[measure]\nquantities = [\"tensor\"]\n");
    let from_file = folder.json("run s.toml --time 1 --log-every 1 --log l.csv --set density=0.25");
    let from_flags = folder.json("run --balls 1e2 --density 0.25 --time 1 --measure tensor");
    assert_eq!(physics_of(&from_file), physics_of(&from_flags));
    folder.write("summary.json", from_file.to_string());
    assert_eq!(physics_of(&folder.json("run summary.json")), physics_of(&from_file));
}

#[test]
fn bad_usage_exits_2_and_names_the_fault() {
    let folder = Folder::new();
    for (line, word) in [
        ("run --bals 10", "--balls"),
        ("run --balls -5", "whole number"),
        ("run --time -1", "time"),
        ("run --time nan", "time"),
        ("run --threads 0", "threads"),
        ("run --wall-limit soon", "90s"),
        ("run --set densty=0.1", "density"),
        ("run --set density", "KEY=VALUE"),
        ("run --measure entropy", "rdf"),
        ("run --continue", "--checkpoint"),
        ("run --balls 9 --trajectory t.xyz --every 1e-200", "every"),
        ("run missing.csv", "missing.csv"),
        ("resume missing.ckpt", "missing.ckpt"),
        ("verify --density 2", "density"),
    ] {
        assert_eq!(folder.run(line).ends(2, &[word]).stdout, "", "{line}");
    }
    assert!(folder.names().is_empty());
}

#[test]
fn verify_agrees_with_a_run_and_really_uses_sectors() {
    let folder = Folder::new();
    let line = format!("{SMALL} --boundary wall --thermostat rescale --thermostat-every 0.25");
    let run = folder.json(&format!("run {line}"));
    for flags in ["", "--threads 3 --sectors 8", "--engine oracle"] {
        let verdict = folder.json(&format!("verify {line} {flags}"));
        assert_eq!((&verdict["identical"], &verdict["digest"]), (&json!(true), &run["digest"]), "{flags}");
        assert_eq!(verdict["events"], run["collisions"].as_u64().unwrap() + run["wall_hits"].as_u64().unwrap());
        assert!(verdict["warp"]["messages"].as_u64() > Some(0), "{verdict}");
    }
}

#[test]
fn help_leads_with_examples_and_the_manual_and_completions_know_the_flags() {
    let folder = Folder::new();
    for command in ["", "run", "resume", "verify"] {
        assert!(folder.run(&format!("{command} --help")).ends(0, &[]).stdout.starts_with("Examples:"), "{command}");
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(folder.run(&format!("completions {shell}")).stdout.contains("checkpoint-every"), "{shell}");
    }
    assert!(folder.run("man").stdout.contains(".TH warpball 1"));
    folder.run("man pages").ends(0, &[]);
    assert!(folder.text("pages/warpball-run.1").contains(r"\-\-wall\-limit"));
}

#[test]
fn a_flag_that_a_serial_engine_cannot_use_gets_a_note() {
    Folder::new().run("run --balls 9 --time 0 --engine serial --window 3").ends(0, &["--window is for Time Warp"]);
}

#[test]
fn the_manual_names_every_flag_and_every_key_of_the_summary() {
    let (folder, manual) = (Folder::new(), include_str!("../../docs/running.md"));
    let help = folder.run("run -h").stdout;
    let flags = help.split_whitespace().filter(|word| word.starts_with("--") && *word != "--help");
    for flag in flags.map(|flag| flag.trim_end_matches([',', ';', '.', ']'])) {
        assert!(manual.contains(&format!("`{flag}")), "docs/running.md lacks {flag}");
    }
    for key in folder.json("run --balls 2 --time 0").as_object().unwrap().keys() {
        assert!(manual.contains(&format!("`{key}`")), "docs/running.md lacks {key}");
    }
}
