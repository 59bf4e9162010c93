//! Starts from state files and arrays that bring bonds, spins and laws.

use super::*;
use crate::binary::Folder;
use warpball::formats::{self, Bonds, Format};

const CHAIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/formats/chain");

fn from(path: impl AsRef<std::path::Path>, keys: &str) -> Scenario {
    scenario(&format!("input = {:?}; {keys}", path.as_ref()))
}

fn digest(run: warpball::Result<Run>) -> String {
    run.unwrap().finish().unwrap().digest.to_string()
}

#[test]
fn a_file_or_arrays_with_bonds_and_spins_go_on_as_the_keys_that_made_them() {
    for dim in [2, 3] {
        let keys = "friction = 0.4; time = 1; engine.threads = 1";
        let melt = format!("balls = 60; dim = {dim}; density = 0.2; chain = 6; bond_length = [0.8, 1.25]; {keys}");
        let (frame, folder) = (first(&scenario(&melt)).0, Folder::new());
        assert_eq!((frame.bonds[0].pairs.len(), frame.bonds[0].length), (50, Some([0.8, 1.25])));
        let expected = digest(Run::start(&scenario(&melt)));
        assert_eq!(digest(Run::start_from(&scenario(keys), frame.clone())), expected);
        for (name, format, lacks) in [
            ("a.data", Format::LammpsData, ""),
            ("a.csv", Format::Csv, "chain = 6; bond_length = [0.8, 1.25]"),
            ("a.xyz", Format::Xyz, "chain = 6; bond_length = [0.8, 1.25]"),
            ("a.dump", Format::LammpsDump, "chain = 6; bond_length = [0.8, 1.25]"),
        ] {
            formats::write(&folder.path(name), format, &frame).unwrap();
            let summary = on_every_engine(&from(folder.path(name), &format!("friction = 0.4; time = 1; {lacks}"))).1;
            assert_eq!(summary.digest.to_string(), expected, "{name} in {dim}-D");
            assert!(summary.scenario.bond.is_empty());
        }
    }
}

#[test]
fn a_dynamo_file_runs_as_its_laws_given_by_keys_and_its_summary_repeats_it() {
    let (folder, path) = (Folder::new(), format!("{CHAIN}.xml"));
    folder.run(&format!("convert {path} a.csv")).ends(0, &["cannot hold: bonds, potentials, the thermostat"]);
    let keys = "well = 1.25; well_depth = 3; chain = 4; bond_length = [0.75, 1.125]; thermostat = {temperature = 1.5, rate = 0.25}";
    let summary = on_every_engine(&from(&path, "time = 30")).1;
    assert!(summary.collisions > 100);
    assert_eq!(
        digest(Run::start(&from(folder.path("a.csv"), &format!("time = 30; {keys}")))),
        summary.digest.to_string()
    );

    folder.write("s.json", serde_json::to_string(&summary).unwrap());
    let again = Scenario::from_file(folder.path("s.json")).unwrap();
    assert!(!first(&again).1.contains("replaces"));
    assert_eq!(digest(Run::start(&again)), summary.digest.to_string());
}

#[test]
fn the_bonds_of_a_file_last_through_a_checkpoint() {
    let folder = Folder::new();
    folder.run(&format!("run {CHAIN}.xml --time 5 --threads 1 --checkpoint c")).ends(0, &[]);
    folder.run("resume c --time 9 --engine stepped").ends(2, &["stepped"]);
    folder.run("resume c --time 9 --threads 1 --output a.data").ends(0, &[]);
    folder.run(&format!("run {CHAIN}.xml --time 9 --threads 1 --output b.data")).ends(0, &[]);
    assert!(folder.text("a.data").contains("3 bonds") && folder.text("a.data") == folder.text("b.data"));

    folder.run("run b.data --time 1 --threads 1 --checkpoint d").ends(0, &[]);
    folder.run("resume d --time 2 --engine stepped --dt 0.01").ends(2, &["bonds do not work"]);
}

#[test]
fn keys_beat_the_file_with_a_note() {
    let start = |extension: &str, keys: &str| first(&from(format!("{CHAIN}.{extension}"), keys));
    let lengths = |frame: &Frame| frame.bonds.iter().map(|it| (it.pairs.len(), it.length.unwrap())).collect::<Vec<_>>();
    let (frame, notes) = start("gsd", "");
    assert_eq!((lengths(&frame), &frame.spins), (vec![(2, [0.9, 1.1]), (1, [0.75, 1.125])], &None));
    assert_says(&notes, &["no length are from 0.9 to 1.1", "spins are not used"]);

    let (frame, notes) = start("gsd", "bond_length = [0.5, 1.5]");
    assert_eq!(lengths(&frame), [(3, [0.5, 1.5])]);
    assert_says(&notes, &["--bond-length replaces"]);

    let (frame, notes) = start("xml", "chain = 2; well = 1.5; friction = 1");
    assert_eq!((lengths(&frame), frame.spins.unwrap()[0]), (vec![(2, [0.9, 1.1])], [1.0, 2.0, 3.0]));
    assert_says(&notes, &["bonds replace those", "replaces the file's potentials", "takes the file's thermostat"]);
    assert_eq!(start("xml", "chain = 1").0.bonds, []);
    assert_ne!(start("xml", "friction = 1; temperature = 2").0.spins.unwrap()[0], [1.0, 2.0, 3.0]);

    // The ids of these beads are not their rows.
    let (frame, _) = start("data", "radius = 1");
    assert_eq!(
        frame.bonds[0].pairs.iter().map(|pair| pair.map(|row| frame.id(row as usize))).collect::<Vec<_>>(),
        [[11, 12], [11, 14], [13, 14]]
    );
    assert_says(&refusal(&from(format!("{CHAIN}.data"), "")), &["ball 11 (line 25)", "2 apart", "bond"]);
    assert_says(&refusal(&from(format!("{CHAIN}.gsd"), "start = 'jammed'")), &["bonded"]);
}

#[test]
fn only_friction_minds_the_spins_of_a_file() {
    let folder = Folder::new();
    let run = |columns: &str, [a, b]: [&str; 2], keys: &str| {
        folder.write("a.csv", format!("x,y,z,vx,vy,vz{columns}\n1,3,1,1,0,0.25{a}\n3,3,1.5,0,0,0{b}\n"));
        from(folder.path("a.csv"), &format!("version = 1; dim = 2; box = 6; time = 5; engine.threads = 1; {keys}"))
    };
    let plain = digest(Run::start(&run("", ["", ""], "")));
    for spins in [[",0,2,0", ",0,0,0"], [",1,2,0", ",0,0,0"], [",0,2,0", ",0,n/a,0"], [",0,1e99,0", ",0,0,0"]] {
        assert_eq!(digest(Run::start(&run(",wx,wy,wz", spins, ""))), plain);
    }
    // Seen with x to the right and z upward, y points away.
    assert_eq!(first(&run(",wx,wy,wz", [",0,2,0", ",0,0,0"], "friction = 1")).0.spins.unwrap()[0], [0.0, 0.0, -2.0]);
    assert_says(&first(&run("", ["", ""], "friction = 1")).1, &["has no spins"]);
    assert_says(
        &refusal(&run(",wx,wy,wz", [",0,2,0", ",0,n/a,0"], "friction = 1")),
        &["`n/a` on line 3", "temperature"],
    );
    assert_says(&refusal(&run(",wx,wy,wz", [",1,2,0", ",0,0,0"], "friction = 1")), &["ball 0 (line 2) is a disk"]);
}

#[test]
fn a_removed_ball_takes_its_bonds_along_and_arrays_are_checked() {
    let keys = "balls = 8; box = 9; chain = 4; time = 1; decision = [{time = 0.5, action = 'remove', ball = 1}]";
    let mut frame = on_every_engine(&scenario(keys)).0;
    assert_eq!(frame.bonds[0].pairs, [[1, 2], [3, 4], [4, 5], [5, 6]]);
    frame.bonds.push(Bonds::default());
    frame.bonds[1].pairs.push([2, 7]);
    assert_says(&Run::start_from(&scenario(""), frame).map(drop).unwrap_err().to_string(), &["rows 2 and 7"]);
}
