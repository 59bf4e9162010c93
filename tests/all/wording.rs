//! What refusals say, and the keys that they carry.

use crate::binary::Folder;
use warpball::{Run, Scenario};

#[test]
fn a_bad_value_is_answered_with_what_to_give() {
    let folder = Folder::new();
    let cases = [
        ("--threads x", "<N>': give a whole number, 0 or more\n"),
        ("--threads -1", "<N>': give a whole number, 0 or more\n"),
        ("--density x", "<PHI>': give a number\n"),
        ("--threads 0", "leave it out to have it chosen"),
        ("--collision foo", "are elastic, swap, random\n"),
        ("--cells adaptive --set engine.adaptive.split=-1", "it must be a number, 0 or more\n"),
        ("--output=", "it is empty"),
        ("--tables=", "it is empty"),
        ("--set output.state=", "--output is empty"),
        ("--wall-temperature 1 --boundary periodic", "--wall-temperature is given"),
    ];
    for (flags, words) in cases {
        folder.run(&format!("run --balls 20 --density 0.1 --time 0 {flags}")).ends(2, &[words]);
    }
    assert!(folder.names().is_empty());
}

#[test]
fn a_refusal_carries_its_key() {
    let cases = [
        ("box = 9\n[[body]]\ncount = '18446744073709551615'\n[[body]]", "body.0.count"),
        ("balls = '18446744073709551615'", "balls"),
        ("balls = 9\nbox = 9\nboundary = 'periodic'\nwall_temperature.all = 1", "wall_temperature.all"),
        ("balls = 9\nbox = 9\ndim = 2\nwall_temperature.z_low = 1", "wall_temperature.z_low"),
        ("balls = 9\nbox = 9\nattractor.center = [1, 1, 99]", "attractor.center"),
        ("balls = 9\nbox = 9\n[[decision]]\ntime = 1\naction = 'add'\nradius = 7", "decision.0.radius"),
    ];
    for (text, key) in cases {
        let error = Run::start(&Scenario::from_toml(text).unwrap()).err().unwrap();
        assert_eq!(error.key(), Some(key), "{error}");
    }
}
