//! `convert`, and runs that start from the files that runs wrote.

use crate::binary::Folder;

#[test]
fn a_state_keeps_every_bit_through_each_lossless_format() {
    let folder = Folder::new();
    for dim in [2, 3] {
        folder.json(&format!("run --balls 200 --dim {dim} --boundary wall --time 1 --output a.csv --force"));
        for step in ["a.csv b.xyz.gz", "b.xyz.gz c.dump.zst", "c.dump.zst d.data.bz2", "d.data.bz2 e.csv"] {
            folder.run(&format!("convert {step} --force")).ends(0, &[]);
        }
        assert_eq!(folder.text("e.csv"), folder.text("a.csv"));
    }
}

#[test]
fn convert_says_what_is_lost_and_replaces_nothing_unasked() {
    let folder = Folder::new();
    folder.write("in.csv", "# box = 9\nx,y,z,vx,vy,vz,mass\n1,1,1,3,0,0,2\n");
    let outcome = folder.run("convert in.csv out.sph");
    outcome.ends(0, &["cannot hold: velocities, masses", "needs radii"]);
    assert!(outcome.stdout.contains("box [9.0, 9.0, 9.0], kinetic energy 9.0"), "{outcome:?}");
    folder.run("convert in.csv out.sph").ends(2, &["--force"]);
    folder.run("convert in.csv in.csv --force").ends(2, &["input"]);
    folder.run("convert in.csv out.txt").ends(2, &["only disks"]);
    folder.run("convert in.csv out.pdb").ends(2, &[".csv, .xyz"]);
    folder.run("convert absent.csv out.sph --force --all-frames").ends(2, &["absent.csv"]);
    assert_eq!(folder.names(), ["in.csv", "out.sph"]);
    assert_eq!(folder.text("out.sph"), "1\n9.0 9.0 9.0\na 1.0 1.0 1.0 0.5\n");
}

#[test]
fn a_converted_trajectory_is_the_one_that_the_run_would_have_written() {
    let folder = Folder::new();
    for name in ["t.xyz", "t.gsd"] {
        folder.json(&format!("run --balls 50 --time 1 --every 0.25 --trajectory {name}"));
    }
    folder.run("convert t.xyz u.gsd --all-frames").ends(0, &["float32"]);
    assert!(folder.bytes("u.gsd") == folder.bytes("t.gsd"));
    folder.run("convert t.gsd f.csv --frame -2").ends(0, &[]);
    assert!(folder.text("f.csv").contains("# time = 0.75"));
}

#[test]
fn dense_disks_far_from_the_origin_are_repaired_after_gsd_rounds_them() {
    let folder = Folder::new();
    // A long thin box has the coarse float32 steps of a large square one, with few disks.
    folder.json("run --balls 20000 --dim 2 --density 0.7 --aspect 400:1 --time 2 --output d.gsd");
    let outcome = folder.run("run d.gsd --time 0.1 --json");
    assert_eq!(outcome.ends(0, &["repair"]).json()["dim"], 2);
}
