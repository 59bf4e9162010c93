//! The critical path, projections, the profile as CSV, and `compare`.

use crate::binary::Folder;
use serde_json::{Value, json};
use std::collections::HashMap;

type Row = HashMap<String, String>;

fn rows(folder: &Folder, name: &str) -> Vec<Row> {
    csv::Reader::from_reader(&folder.bytes(name)[..]).deserialize().map(Result::unwrap).collect()
}

#[test]
fn two_cradles_side_by_side_have_a_parallelism_of_five_thirds() {
    let folder = Folder::new();
    // The first ball of each row runs into the others. One row has three collisions, and the other two.
    let balls = "1,2,1\n3,2,0\n5,2,0\n7,2,0\n1,6,1\n3,6,0\n5,6,0\n";
    folder.write("in.csv", format!("# box = 40 10\nx,y,vx,vy\n{}", balls.replace('\n', ",0\n")));
    let summary = folder.json("run in.csv --time 10 --critical-path");
    assert_eq!(summary["critical_path"], json!({ "events": 5, "length": 3, "parallelism": 5.0 / 3.0 }));
}

#[test]
fn the_critical_path_is_that_of_the_event_log_on_any_engine_and_across_a_restart() {
    let (folder, run) = (Folder::new(), "run --balls 3000 --boundary wall --critical-path");
    let path = folder.json(&format!("{run} --time 0.5 --engine serial --events events.csv"))["critical_path"].clone();
    let (events, mut depths) = (rows(&folder, "events.csv"), HashMap::new());
    for event in &events {
        let balls = || [&event["a"], &event["b"]].into_iter().take(if event["kind"] == "ball" { 2 } else { 1 });
        let depth = 1 + balls().map(|id| depths.get(id).copied().unwrap_or(0)).max().unwrap();
        depths.extend(balls().map(|id| (id, depth)));
    }
    assert!(events.len() > 5000);
    assert_eq!((&path["events"], &path["length"]), (&json!(events.len()), &json!(depths.values().max())));
    folder.json(&format!("{run} --time 0.2 --threads 2 --sectors 4 --checkpoint c"));
    assert_eq!(folder.json("resume c --time 0.5 --threads 2")["critical_path"], path);

    folder.write("cage.toml", "box = 12\ntime = 3\n[[body]]\nshape = 'box'\ncount = 12\nsize = [3, 1, 0.5]\n");
    let of_bodies =
        |flags: &str| folder.json(&format!("run cage.toml --critical-path {flags}"))["critical_path"].clone();
    assert!(of_bodies("--engine serial")["length"].as_u64() > Some(1));
    assert_eq!(of_bodies("--engine serial"), of_bodies("--threads 2 --sectors 2"));
}

#[test]
fn projections_are_labelled_and_change_nothing() {
    let (folder, run) = (Folder::new(), "run --balls 2000 --time 0.2 --threads 1");
    let summary = folder.json(&format!("{run} --what-if --report page.html --output end.csv"));
    assert_eq!(summary["digest"], folder.json(&format!("{run} --output plain.csv"))["digest"]);
    assert_eq!(folder.text("end.csv"), folder.text("plain.csv"));
    let projections = summary["what_if"]["projections"].as_array().unwrap();
    let layouts: Vec<_> = projections.iter().map(|row| [&row["threads"], &row["sectors"]]).collect();
    assert_eq!(json!(layouts), json!([[2, 2], [2, 8], [4, 4]]));
    assert!(projections.iter().all(|row| row["projected_speed_up"].as_f64() > Some(0.0)));
    assert!(folder.text("page.html").contains("These are projections"));
    folder.run("run --balls 1 --time 1 --what-if").ends(0, &["no projections: no more balls collide"]);
}

#[test]
fn the_tables_of_a_profile_add_up_to_its_json() {
    let folder = Folder::new();
    let run = "run --balls 3000 --time 1 --threads 2 --sectors 2x2x1 --set engine.hostile=3 --balance off --profile p";
    let summary = folder.json(&format!("{run} --report page.html"));
    let (warp, sectors, cascades) = (&summary["warp"], rows(&folder, "p/sectors.csv"), rows(&folder, "p/cascades.csv"));
    let column = |rows: &[Row], name: &str| rows.iter().map(|row| row[name].parse().unwrap()).collect::<Vec<f64>>();
    for key in ["committed", "stragglers", "states_undone"] {
        assert_eq!(Some(column(&sectors, key).iter().sum()), warp[key].as_f64(), "{key}");
    }
    let undone = column(&cascades, "states_undone");
    assert!(
        undone.len() > 1
            && undone.is_sorted_by(|a, b| a >= b)
            && undone.iter().sum::<f64>() <= warp["states_undone"].as_f64().unwrap()
    );
    // A straggler lands at a border, and these lie across the box's middle and on its faces.
    let half = summary["box"][0].as_f64().unwrap() / 2.0;
    let near = |place: &f64| (place - half * (place / half).round()).abs() < 3.0;
    assert!(column(&cascades, "x").iter().zip(column(&cascades, "y")).all(|(x, y)| near(x) || near(&y)));
    assert!(folder.text("page.html").contains("The costliest stragglers"));
    folder.run(run).ends(2, &["sectors.csv", "--force"]);

    folder.json("phold --time 50 --threads 2 --profile q");
    let gvt: Vec<_> = rows(&folder, "q/workers.csv").into_iter().filter(|row| row["worker"] == "1").collect();
    assert!(gvt.len() > 3 && column(&gvt, "gvt").is_sorted());
}

#[test]
fn compare_names_what_changed() {
    let folder = Folder::new();
    let save = |name: &str, line: &str| {
        let summary = folder.json(line);
        folder.write(name, format!("\u{feff}{summary}\r\n"));
        summary
    };
    let a = save("a.json", "run --balls 2000 --time 0.3 --threads 1 --sectors 8");
    let b = save("b.json", "run --balls 2000 --time 0.3 --threads 1 --sectors 2");
    let found = folder.json("compare a.json b.json");
    assert_eq!(found["settings"], json!([{ "key": "engine.sectors", "a": 8, "b": 2, "ratio": 0.25 }]));
    let rate = |summary: &Value| summary["collisions_per_second"].as_f64().unwrap();
    assert_eq!((&found["same_trajectory"], &found["speed_ratio"]), (&json!(true), &json!(rate(&b) / rate(&a))));
    assert!(folder.run("compare a.json b.json").stdout.contains("The runs ended in the same state. B is"));

    save("p.json", "phold --time 5 --seed 1");
    save("q.json", "phold --time 5 --seed 2");
    let found = folder.json("compare p.json q.json");
    assert_eq!((&found["same_trajectory"], &found["settings"][0]["key"]), (&json!(false), &json!("seed")));
    folder.write("other.json", "[1]");
    folder.run("compare a.json other.json").ends(2, &["other.json is not the summary"]);
    folder.run("compare gone.json a.json").ends(2, &["gone.json"]);
}

#[test]
fn every_arrow_of_a_trace_runs_forward_from_one_span_to_another() {
    let folder = Folder::new();
    folder.json("phold --time 200 --threads 2 --trace t.json");
    let trace: Value = serde_json::from_slice(&folder.bytes("t.json")).unwrap();
    let of = |phase: &'static str| trace["traceEvents"].as_array().unwrap().iter().filter(move |it| it["ph"] == phase);
    let time = |event: &Value| event["ts"].as_f64().unwrap();
    let is_bound = |end: &Value| {
        let mut spans = of("X").filter(|span| span["tid"] == end["tid"]);
        spans.any(|span| time(span) <= time(end) && time(end) <= time(span) + span["dur"].as_f64().unwrap())
    };
    assert!(of("s").count() > 0 && of("s").count() == of("f").count());
    for (from, to) in of("s").zip(of("f")).take(200) {
        assert!(["id", "cat", "name"].iter().all(|key| from[key] == to[key]) && to["bp"] == "e");
        assert!(time(from) <= time(to) && from["tid"] != to["tid"] && is_bound(from) && is_bound(to), "{from} {to}");
    }
}
