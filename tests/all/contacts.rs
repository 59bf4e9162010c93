//! `contacts`, on a floor of two triangles and a blade that stands on the origin.

use crate::binary::Folder;
use serde_json::{Value, json};

fn scene() -> Folder {
    let folder = Folder::new();
    // The first face has no area, so the floor's triangles are 1, where x > y, and 2.
    folder.write("floor.obj", "v -4 -4 0\nv 4 -4 0\nv 4 4 0\nv -4 4 0\nf 1 1 2\nf 1 2 3 4\n");
    folder.write("blade.tri", "TRI\n3\n1\n0 0 0\n1 0 2\n-1 0 2\n0 1 2\n");
    folder
}

fn pairs(outcome: &Value) -> Value {
    outcome["poses"].as_array().unwrap().iter().map(|at| at["pairs"].clone()).collect()
}

#[test]
fn every_tree_follows_a_path_and_numbers_triangles_as_the_files_do() {
    let folder = scene();
    for options in ["--tree 6", "--tree 14-dop", "--tracking off", "--tree 26", "--tree OBB"] {
        let path = "--pose -2,0,-0.5 --pose 2,0,-0.5 --pose 2,0,0.5 --steps 2";
        let outcome = folder.json(&format!("contacts floor.obj blade.tri {path} {options}"));
        assert_eq!(pairs(&outcome), json!([[[2, 0]], [[1, 0], [2, 0]], [[1, 0]], [[1, 0]], []]), "{options}");
    }
    let turned = folder.json("contacts floor.obj blade.tri --pose 2,0,1 --pose 2,0,1,180,0,0");
    assert_eq!(pairs(&turned), json!([[], [[1, 0]]]));
}

#[test]
fn a_search_reports_its_share_and_none_if_there_is_nothing_to_find() {
    let folder = scene();
    for method in ["isapso", "sapso", "pso", "random"] {
        let line = format!("contacts floor.obj blade.tri --pose 0,0,-1 --pose 0,0,1 --budget 500 --method {method}");
        let outcome = folder.json(&line);
        let [near, far] = [0, 1].map(|pose| &outcome["poses"][pose]["search"]);
        assert_eq!((&near["share"], &near["evaluations"], &far["share"]), (&json!(1.0), &json!(500), &Value::Null));
    }
    let half = folder.run("contacts floor.obj blade.tri --budget 2ms --sample 1");
    assert!(half.ends(0, &["without area"]).stdout.contains("found 1, or 50.0%"), "{half:?}");
}

#[test]
fn pairs_are_written_as_csv_and_nothing_is_replaced_unasked() {
    let folder = scene();
    folder.run("contacts floor.obj blade.tri --output p.csv").ends(0, &[]);
    assert_eq!(folder.text("p.csv"), "pose,a,b\n0,1,0\n0,2,0\n");
    assert_eq!(folder.run("contacts floor.obj blade.tri --output /dev/stdout").stdout, folder.text("p.csv"));
    folder.run("contacts floor.obj blade.tri --output p.csv").ends(2, &["--force"]);
    folder.run("contacts floor.obj blade.tri --output blade.tri --force").ends(2, &["input"]);
}

#[test]
fn bad_options_are_refused_with_their_remedy() {
    let folder = scene();
    for (options, word) in [
        ("--pose 1,2", "X,Y,Z"),
        ("--pose 1,2,nan", "X,Y,Z"),
        ("--steps 5", "twice"),
        ("--pose 0,0,0 --pose 1,1,1 --steps 1e12", "at most"),
        ("--method pso", "--budget"),
        ("--budget 0", "5ms"),
        ("--budget 5m", "5ms"),
        ("--budget 9 --particles 1e9", "at most"),
        ("--budget 9 --particles 5 --method random", "no swarm"),
        ("--tree 8", "26-dop"),
    ] {
        folder.run(&format!("contacts floor.obj blade.tri {options}")).ends(2, &[word]);
    }
    folder.run("contacts floor.obj absent.stl").ends(2, &["absent.stl"]);
    folder.run("contacts . blade.tri").ends(2, &["folder", "name a file"]);
}
