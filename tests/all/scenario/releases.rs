//! What version 0.1.0 stored. The samples are never written again: a change that breaks one breaks users' files.

use crate::binary::Folder;
use serde_json::Value;
use std::path::Path;

/// Between them they have every default and every rule that has changed since.
#[test]
fn its_summaries_give_their_digests_and_so_do_the_summaries_of_those_runs() {
    let (folder, samples) = (Folder::new(), include_str!("../../samples/summaries-v1.jsonl"));
    for line in samples.lines() {
        let mut summary: Value = serde_json::from_str(line).unwrap();
        for _ in 0..2 {
            folder.write("s.json", summary.to_string());
            let again = folder.json("run s.json");
            assert_eq!(again["digest"], summary["digest"], "{}", summary["scenario"]);
            summary = again;
        }
    }
    assert_eq!(samples.lines().count(), 8);
}

/// Written by `warpball run --balls 32 --density 0.2 --warmup 1 --time 40 --measure tensor,species,msd --set
/// measure.max_lag=16 --checkpoint FILE --output end.csv`. The figures are those that it resumed to.
#[test]
fn its_checkpoint_goes_on_with_all_its_measurements_in_todays_meanings() {
    let folder = Folder::new();
    folder.write("c", include_bytes!("../../samples/periodic-1.ckpt"));
    folder.write("end.csv", "it cannot tell its own output by the content");
    assert!(folder.json("resume c --time 40")["diffusion"]["value"].as_f64().unwrap() > 0.3);
    let summary = folder.json("resume c --time 80");
    assert_eq!(summary["digest"], "efcdb8ccb853b712");
    let value = |estimate: &Value| estimate["value"].as_f64().unwrap();
    let (z, tensor) = (value(&summary["compressibility"]), &summary["pressure_tensor"]);
    assert!((z - (1.0 + (2.4031756677 - 1.0) * 31.0 / 32.0)).abs() < 1e-9, "{z}");
    for temperature in [&summary["mean_temperature"], &summary["species_temperature"][0]] {
        assert!((value(temperature) - 32.0 / 31.0).abs() < 1e-12, "{temperature}");
    }
    let trace: f64 = ["xx", "yy", "zz"].iter().map(|part| value(&tensor[part])).sum();
    assert!((trace / 3.0 - value(&summary["pressure"])).abs() < 1e-9);
}

#[test]
fn its_sweep_folder_is_taken_up_with_no_run_repeated() {
    let (folder, sample) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/sweep-1"));
    folder.shell(&format!("cp -R '{}'/. .", sample.display())).ends(0, &[]);
    let table = folder.text("s.results/results.csv");
    folder.run("sweep s.toml").ends(0, &["2 of 2 runs are stored already"]);
    assert_eq!(folder.text("s.results/results.csv"), table);
}
