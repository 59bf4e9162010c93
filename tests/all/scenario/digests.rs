//! Where balls are placed is part of a scenario's result, so it must not depend on how free places are searched for.
//! The digests are those that version 0.1.0 gives.

use super::{least_gap, scenario};
use warpball::Run;

#[track_caller]
fn assert_digest(start: &str, keys: &str, digest: &str) {
    let mut run = Run::start(&scenario(&format!("version = 1; start = '{start}'; {keys}"))).unwrap();
    run.advance_to(run.end_time()).unwrap();
    assert!(least_gap(&run.frame()) > -1e-9, "{keys}");
    assert_eq!(run.finish().unwrap().digest, digest, "{keys}");
}

#[test]
fn balls_added_anywhere_near_a_place_or_until_the_box_is_full_keep_their_digests() {
    let add = "[[decision]]; time = 0.25; action = 'add'";
    assert_digest("random", &format!("balls = 100; box = 30; time = 1; {add}; count = 6000"), "92f9970428d61ec2");
    assert_digest("random", &format!("balls = 20; box = 12; time = 0.5; {add}; count = 5000"), "65389f3ef8c3f241");
    let near = "count = 700; position = [3, 30]; velocity = [1, 0]";
    assert_digest(
        "random",
        &format!("balls = 100; box = [60, 60]; boundary = 'wall'; time = 1; {add}; {near}"),
        "3fd3e2f8e3afbef7",
    );
}

#[test]
fn starts_of_very_different_sizes_keep_their_digests() {
    let lognormal = "balls = 3000; time = 1; species = [{polydispersity = 1, distribution = 'lognormal'}]";
    assert_digest("random", lognormal, "ccaebf45f1dd0a1d");
    assert_digest("random", &format!("{lognormal}; dim = 2; boundary = 'wall'"), "351182f87b9a63e5");
    let few_large = "species = [{radius = 0.5, count = 2995}, {radius = 3, count = 5}]";
    assert_digest("lattice", &format!("balls = 3000; density = 0.35; time = 0.2; {few_large}"), "ed0d5b5d581c0e44");
}

#[test]
fn a_command_that_names_its_start_keeps_its_digest() {
    for (keys, digest) in [
        ("start = 'lattice'; density = 0.6", "f21a5c4131ddfc03"),
        ("start = 'random'; density = 0.4", "87a4ee8479b62bf0"),
    ] {
        let summary = Run::start(&scenario(&format!("balls = 100; time = 1; {keys}"))).unwrap().finish().unwrap();
        assert_eq!(summary.digest, digest, "{keys}");
    }
}
