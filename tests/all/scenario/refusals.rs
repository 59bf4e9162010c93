//! Settings that cannot be run.

use super::*;

#[test]
fn each_bad_setting_is_refused_with_its_key_and_a_remedy() {
    let cases: &[(&str, &[&str])] = &[
        ("dim = 4", &["--dim", "2 for disks"]),
        ("radius = -1", &["--radius", "0 or more"]),
        ("radius = nan", &["--radius", "NaN"]),
        ("radius = 1e-200", &["--radius", "change the units"]),
        ("mass = 0", &["--mass", "above 0"]),
        ("speed = 1e160", &["--speed", "change the units"]),
        ("temperature = 1e40; mass = 1e-40; balls = 9", &["ball", "velocity", "change the units"]),
        ("time = inf", &["--time"]),
        ("time = -1", &["--time", "0 or more"]),
        ("warmup = 11", &["--warmup", "raise --time"]),
        ("density = 0", &["--density", "above 0"]),
        ("density = 1.1", &["impossible", "number density"]),
        ("density = 0.75", &["impossible", "0.7405"]),
        ("density = 0.91; dim = 2", &["impossible", "0.9069"]),
        ("density = 0.7; start = 'random'", &["jam", "--start lattice"]),
        ("density = 0.7; start = 'lattice'; balls = 40; aspect = 1", &["no lattice", "--start random"]),
        ("density = 0.5; start = 'jammed'", &["leave out --density"]),
        ("start = 'jammed'; balls = 1", &["more --balls"]),
        ("balls = 2; dim = 2; box = 1.6; boundary = 'wall'", &["jam at packing fraction 0.5", "lower --density"]),
        ("box = 5", &["10000 balls", "enlarge --box"]),
        ("box = [9, 9, 0.8]; balls = 2", &["diameter 1", "along z"]),
        ("box = [9, 9, 1]; balls = 2; boundary = 'wall'", &["no room", "along z"]),
        ("box = [9, -9, 9]", &["--box", "above 0"]),
        ("box = [9, 9]; dim = 3", &["--box has 2 values", "--dim"]),
        ("box = 1e13", &["rounding", "smaller box"]),
        ("box = 9; aspect = '1:1:2'", &["--aspect", "leave it out"]),
        ("box = 10; balls = 100; radius = 0.5; density = 0.3", &["does not match", "0.05236"]),
        ("radius = 0", &["radius 0", "--box"]),
        ("balls = 1000000000000", &["1000000000000 balls"]),
        ("box = 1e9; density = 0.3", &["balls"]),
        ("speed = 1; temperature = 1", &["--speed", "one of them"]),
        ("regrow = true", &["--regrow", "state file"]),
        ("restitution = 1.5", &["--restitution", "from 0.0 to 1.0"]),
        ("restitution = 0.5; collision = 'swap'", &["--collision elastic"]),
        ("collision = 'swap'; species = [{mass = 1}, {mass = 2}]", &["equal masses", "ball 0"]),
        ("collision = 'custom'", &["set_collision_rule"]),
        ("gravity = 1; boundary = 'periodic'", &["--boundary periodic,periodic,wall"]),
        ("wall_temperature.z_low = 1; dim = 2", &["z_low", "no such wall"]),
        ("thermostat = {kind = 'andersen', every = 1}", &["thermostat.every", "rate"]),
        ("thermostat.every = 1e-12", &["thermostat.every", "raise it"]),
        ("thermostat = {}; temperature = 0", &["thermostat.temperature"]),
        ("attractor.center = [1, 1, 999]", &["attractor.center", "along z"]),
        ("balls = 5; species = [{count = 3}, {count = 3}]", &["add up to 6", "--balls is 5"]),
        ("species = [{count = 3, share = 1}]", &["species.0", "one of them"]),
        ("species = [{}, {polydispersity = 0.5}]", &["species.1.polydispersity", "0.33"]),
        ("species = [{name = 'B'}, {}]", &["two species", "`B`"]),
        ("cloud.share = 0.5", &["--start clusters"]),
        ("start = 'blast'; density = 0.3", &["do not fit in a cloud", "cloud.volume"]),
        ("start = 'blast'; cloud.volume = 0.9", &["do not fit in a box", "cloud.volume"]),
        ("engine.threads = 0", &["--threads"]),
        ("engine.dt = 0.1", &["--engine stepped"]),
        ("measure.bins = 0", &["measure.bins"]),
    ];
    for (keys, parts) in cases {
        assert_says(&refusal(&scenario(keys)), parts);
    }
}
