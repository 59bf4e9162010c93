//! Whole runs across ranks against the serial engine. The ranks are threads; `scripts/check_mpi.py` uses real ones.

use super::{Opening, Run, Summary};
use crate::ranks::World;
use crate::ranks::threads::on_ranks;
use crate::{Result, Scenario};
use std::collections::BTreeMap;
use std::path::Path;

/// What may differ between engines.
const VARYING: &str = "engine sector_crossings cell_crossings pair_tests setup_seconds run_seconds \
                       collisions_per_second checkpoint_seconds peak_memory_bytes simd warp scenario";

/// `files` has pairs of an output's key and its name in `folder`.
fn scenario(text: &str, folder: &Path, files: &[(&str, &str)]) -> Scenario {
    let mut scenario = Scenario::from_toml(text).unwrap();
    for (key, name) in files {
        scenario.set(&format!("output.{key}"), &format!("{:?}", folder.join(name))).unwrap();
    }
    scenario
}

fn start(world: World, scenario: &Scenario) -> Result<Run> {
    Opening::across(world, &mut |_, _| Ok(())).start(scenario)
}

/// Each result and each file but the checkpoint, by name.
fn results(summary: &Summary, folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let serde_json::Value::Object(keys) = serde_json::to_value(summary).unwrap() else { panic!("it is an object") };
    let keys = keys.into_iter().filter(|(key, _)| !VARYING.split(' ').any(|varying| varying == key));
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap());
    let files = files.map(|file| (file.file_name().into_string().unwrap(), std::fs::read(file.path()).unwrap()));
    keys.map(|(key, value)| (key, value.to_string().into_bytes()))
        .chain(files.filter(|file| file.0 != "ckpt"))
        .collect()
}

/// Holds `run`, which is given the scenario and its folder, to all that the serial engine gives.
#[track_caller]
fn assert_serial_results(text: &str, files: &[(&str, &str)], run: impl Fn(Scenario, &Path) -> Summary) {
    let folders = [(); 2].map(|()| temp_dir::TempDir::new().unwrap());
    let [mut serial, shared] = folders.each_ref().map(|folder| scenario(text, folder.path(), files));
    serial.set("engine.kind", "serial").unwrap();
    let expected = results(&Run::start(&serial).unwrap().finish().unwrap(), folders[0].path());
    let found = results(&run(shared, folders[1].path()), folders[1].path());
    assert!(expected.keys().eq(found.keys()), "{text}");
    expected.iter().for_each(|(name, bytes)| assert!(found[name] == *bytes, "{name} differs for\n{text}"));
}

fn on(ranks: usize, threads: usize) -> impl Fn(Scenario, &Path) -> Summary {
    move |mut scenario, _| {
        scenario.engine.threads = Some(threads);
        let summary = on_ranks(ranks, |world| start(world, &scenario)?.finish()).unwrap();
        assert_eq!(
            summary.warp.as_ref().unwrap().total.committed,
            summary.collisions + summary.wall_hits + summary.obstacle_hits + summary.thermostat_hits
        );
        summary
    }
}

const MEASURED: &str = "[measure]\nquantities = ['all']\nevery = 0.2\ntracers = 100\nlog_every = 0.2\nmax_lag = 64";
const FILES: [(&str, &str); 5] =
    [("events", "events.csv"), ("log", "log.csv"), ("tables", "."), ("trajectory", "frames.gsd"), ("state", "end.xyz")];

#[test]
fn ranks_give_the_serial_digest_measurements_and_files() {
    let cases = [
        ("balls = 2100\ndensity = 0.3", 2, 2),
        ("balls = 700\ndim = 2\ndensity = 0.6\nthermostat = { kind = 'rescale', every = 0.15 }", 3, 1),
        ("balls = 600\ndensity = 0.35\nspecies = [{ polydispersity = 0.05 }, { mass = 3, temperature = 2 }]", 5, 1),
        ("balls = 900\nstart = 'corner'\ngravity = 1\nrestitution = 0.9\nthermostat = { kind = 'andersen' }", 4, 1),
        ("balls = 600\ndensity = 0.2\nchain = 10\nwell = 1.5\nfriction = 0.3", 3, 1),
        ("balls = 500\ndim = 2\ndensity = 0.4\nwell = 1.4\ntangential_restitution = 1\nboundary = 'wall'", 4, 1),
        ("balls = 800\ndensity = 0.1\nspecies = [{ radius = 0.5 }, { radius = 3, count = 2 }]", 3, 2),
    ];
    for (case, ranks, threads) in cases {
        let text = format!("time = 0.45\n{case}\noutput = {{ every = 0.2 }}\n{MEASURED}");
        assert_serial_results(&text, &FILES, on(ranks, threads));
    }
}

#[test]
fn ranks_agree_on_neighbours_insertions_and_the_heat_from_walls() {
    for (case, rule) in [
        ("balls = 400\ndim = 2\ndensity = 0.69\nwall_temperature.all = 2", "voronoi"),
        ("balls = 300\nstart = 'corner'\ndensity = 0.05", "sann"),
        ("balls = 256\ndensity = 0.5\nspecies = [{}, { radius = 0.1, count = 9 }]", "cutoff"),
    ] {
        let measure = "quantities = ['order', 'crystalline_fraction', 'chemical_potential', 'heat_flux'], every = 0.2";
        let text = format!("time = 0.45\n{case}\nmeasure = {{ {measure}, neighbours = '{rule}' }}");
        assert_serial_results(&text, &[("tables", ".")], on(3, 1));
    }
}

#[test]
fn more_ranks_than_balls_or_sectors_are_idle() {
    for case in
        ["balls = 0\nbox = 5", "balls = 1\nbox = 1.5\nboundary = 'wall'", "balls = 3\nbox = 4\nstart = 'lattice'"]
    {
        assert_serial_results(&format!("time = 0.5\n{case}\noutput = {{ every = 0.2 }}\n{MEASURED}"), &FILES, on(5, 1));
    }
}

#[test]
fn a_frame_written_in_parts_has_the_bytes_of_one_written_whole() {
    let text = "balls = 40000\ndim = 2\ndensity = 0.5\ntime = 0.02\noutput = { every = 0.02 }\n\
                species = [{ name = 'Ar', polydispersity = 0.03 }, { name = 'Kr' }]";
    for [frames, end] in [["a.csv", "b.gsd"], ["a.gsd", "b.csv"], ["a.xyz", "b.dump"], ["a.dump", "b.data"]] {
        assert_serial_results(text, &[("trajectory", frames), ("state", end)], on(3, 1));
    }
}

#[test]
fn spins_and_bonds_are_written_and_read_alike_on_ranks() {
    let rough = "balls = 40000\ndim = 2\ndensity = 0.3\nfriction = 0.5\ntime = 0.002\noutput = { every = 0.002 }";
    assert_serial_results(rough, &[("trajectory", "a.gsd"), ("state", "b.csv")], on(3, 1));
    let input = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/formats/chain.xml");
    let bonded = format!("input = {input:?}\nfriction = 0.5\ntime = 4\noutput = {{ every = 2 }}");
    assert_serial_results(&bonded, &[("trajectory", "a.gsd"), ("state", "b.data")], on(3, 1));
}

#[test]
fn decisions_are_made_alike_on_ranks() {
    let decisions = "decision = [
        { time = 0.1, action = 'remove', position = [5, 5, 5], within = 3 },
        { time = 0.2, action = 'add', count = 30, species = 'B', position = [5, 5, 5], velocity = [1, 0, 0] },
        { time = 0.3, action = 'kick', position = [9, 9, 9], velocity = [0, 9, 0] },
        { time = 0.3, action = 'remove', ball = 799 },
    ]";
    let species = "species = [{ name = 'A' }, { name = 'B', polydispersity = 0.05 }]";
    let text = format!("balls = 800\ntime = 0.6\n{species}\n{decisions}\noutput = {{ every = 0.2 }}\n{MEASURED}");
    assert_serial_results(&text, &FILES, on(3, 1));
}

#[test]
fn stages_a_pressure_sources_and_sinks_act_alike_on_ranks() {
    let stages = "balls = 200\ndensity = 0.25\nstage = [
        { duration = 0.4, density = 0.28, temperature = 2 },
        { duration = 0.4, pressure = 3, thermostat = { kind = 'andersen' } },
        { duration = 0.4, flow = { every = 0.1 }, sink = [{ high = [9, 9, 1] }], source = [
            { low = [0, 0, 2], high = [9, 9, 4] }, { low = [0, 0, 4], rate = 20 }] },
    ]";
    let text = format!("{stages}\noutput = {{ every = 0.3 }}\n{MEASURED}");
    assert_serial_results(&text, &FILES, |scenario, folder| {
        Some(on(3, 1)(scenario, folder)).filter(|summary| summary.flow.is_some_and(|flow| flow.added > 10)).unwrap()
    });
}

#[test]
fn obstacles_are_hit_alike_on_ranks() {
    let folder = temp_dir::TempDir::new().unwrap();
    let file = folder.path().join("pyramid.obj");
    std::fs::write(&file, "v 2 2 2\nv 12 2 2\nv 2 12 2\nv 2 2 12\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n").unwrap();
    let text =
        format!("balls = 700\nbox = 14\ntime = 0.6\nobstacle = [{{ file = {file:?} }}]\noutput = {{ every = 0.2 }}");
    assert_serial_results(&text, &FILES, |scenario, folder| {
        Some(on(4, 1)(scenario, folder)).filter(|summary| summary.obstacle_hits > 10).unwrap()
    });
}

#[test]
fn walls_move_alike_on_ranks_and_across_a_checkpoint() {
    let walls = "wall_temperature.z_high = 1\n[wall]\nx_low = { travel = 1, speed = 2 }\n\
                 z_low = { amplitude = 0.2, frequency = 3 }\nz_high = { slide = [1, 2, 0] }";
    let text = format!("balls = 400\nbox = 12\ntime = 0.8\noutput = {{ every = 0.2 }}\n{walls}\n{MEASURED}");
    assert_serial_results(&text, &[&FILES[..], &[("checkpoint", "ckpt")]].concat(), resumed_on_ranks);
}

#[test]
fn fixed_balls_are_hit_and_listed_alike_on_ranks_and_across_a_checkpoint() {
    let species = "species = [{ mass = inf, count = 60 }, { radius = 0.4 }]";
    let text = format!("balls = 400\ngravity = 1\ntime = 0.6\noutput = {{ every = 0.2 }}\n{species}\n{MEASURED}");
    assert_serial_results(&text, &[&FILES[..], &[("checkpoint", "ckpt")]].concat(), |scenario, folder| {
        Some(resumed_on_ranks(scenario, folder)).filter(|summary| summary.obstacle_hits > 100).unwrap()
    });
}

fn resumed_on_ranks(scenario: Scenario, folder: &Path) -> Summary {
    let resume = |world| Opening::across(world, &mut |_, _| Ok(())).resume(&folder.join("ckpt"), &Scenario::default());
    on_ranks(3, |world| start(world, &scenario).and_then(|mut run| run.advance_to(0.25).and(run.stop()))).unwrap();
    on_ranks(2, |world| resume(world)?.finish()).unwrap()
}

#[test]
fn ids_with_gaps_pick_the_same_tracers() {
    let input = temp_dir::TempDir::new().unwrap();
    let row = |index: u32| format!("{},{},{}\n", 1 + 2 * (index % 20), 1 + 2 * (index / 20), index * 7919 % 100_003);
    let rows: String = (0..400).map(row).collect();
    std::fs::write(input.path().join("in.csv"), format!("# box = 40 40\nx,y,id\n{rows}")).unwrap();
    let text = format!("input = {:?}\ntime = 1\noutput = {{ every = 0.5 }}\n{MEASURED}", input.path().join("in.csv"));
    assert_serial_results(&text, &FILES, on(3, 1));
}

#[test]
fn a_checkpoint_resumes_on_any_number_of_ranks_or_none() {
    resume_on_ranks("balls = 1000");
    resume_on_ranks("balls = 500\nchain = 5\nwell = 1.3\nfriction = 0.2");
}

fn resume_on_ranks(keys: &str) {
    let text = format!("{keys}\ntime = 0.8\noutput = {{ every = 0.2 }}\n{MEASURED}");
    assert_serial_results(&text, &[&FILES[..], &[("checkpoint", "ckpt")]].concat(), |scenario, folder| {
        let resume =
            |world| Opening::across(world, &mut |_, _| Ok(())).resume(&folder.join("ckpt"), &Scenario::default());
        let stop_at = |time: f64, mut run: Run| run.advance_to(time).and_then(|()| run.stop());
        on_ranks(3, |world| stop_at(0.25, start(world, &scenario)?)).unwrap();
        stop_at(0.4, resume(World::ALONE).unwrap()).unwrap();
        on_ranks(4, |world| stop_at(0.55, resume(world)?)).unwrap();
        on_ranks(2, |world| resume(world)?.finish()).unwrap()
    });
}

#[test]
fn ranks_refuse_what_one_process_refuses_in_the_same_words() {
    let wedged = temp_dir::TempDir::new().unwrap();
    let row = "# box = 4 8\n# boundary = periodic periodic\nx,y,vx,vy\n0.5,2,0,0\n1.5,2,1,0\n2.5,2,0,0\n3.5,2,0,0\n";
    std::fs::write(wedged.path().join("row.csv"), row).unwrap();
    let cases = [
        "density = 0.8".to_owned(),
        "collision = 'swap'\nspecies = [{ mass = 1 }, { mass = 2 }]".to_owned(),
        "input = 'absent.csv'".to_owned(),
        format!("input = {:?}\nengine = {{ sectors = [1, 2, 1] }}", wedged.path().join("row.csv")),
    ];
    for text in cases {
        let scenario = Scenario::from_toml(&text).unwrap();
        let error = |ranks| on_ranks(ranks, |world| start(world, &scenario)?.finish()).unwrap_err().to_string();
        assert_eq!(error(2), error(1));
    }
}

#[test]
fn an_engine_that_cannot_be_spread_is_refused_by_name() {
    for (table, name) in [
        ("kind = 'serial'", "`engine.kind = serial`"),
        ("cells = 8", "`engine.cells`"),
        ("replay = {}", "`engine.replay`"),
        ("hostile = 1", "`engine.hostile`"),
    ] {
        let scenario = Scenario::from_toml(&format!("balls = 100\n[engine]\n{table}")).unwrap();
        let error = on_ranks(2, |world| start(world, &scenario).map(drop)).unwrap_err().to_string();
        assert!(error.starts_with(name) && error.contains("--mpi"), "{error}");
    }
}
