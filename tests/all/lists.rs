//! Runs that start from bare lists, from tables with units, and from measured sizes.

use crate::binary::Folder;
use warpball::formats::{self, Frame};

fn state(folder: &Folder, name: &str) -> Frame {
    formats::read(&folder.path(name), Default::default()).unwrap()
}

fn sorted_diameters(frame: &Frame) -> Vec<f64> {
    let mut diameters: Vec<f64> = frame.radii.iter().flatten().map(|radius| 2.0 * radius).collect();
    diameters.sort_by(f64::total_cmp);
    diameters
}

/// Writes 40 diameters in rising order.
fn measured(folder: &Folder) -> Vec<f64> {
    let diameters: Vec<f64> = (0..40).map(|step| 1.0 + f64::from(step) / 64.0).collect();
    let rows: String = diameters.iter().map(|diameter| format!("{diameter}\n")).collect();
    folder.write("sizes.csv", format!("Diameter (mm)\n{rows}"));
    folder.write("bare.txt", rows);
    diameters
}

#[test]
fn every_start_places_exactly_the_measured_sizes_and_its_summary_repeats_it() {
    let folder = Folder::new();
    let diameters = measured(&folder);
    for options in [
        "sizes.csv --start jammed --set growth.pressure=1e3",
        "sizes.csv --time 0.1",
        "sizes.csv --time 0.1 --start random --density 0.4 --aspect 1:1:2",
        "sizes.csv --time 0.1 --start lattice --density 0.2 --dim 2",
        "sizes.csv --time 0.1 --start sediment",
        "sizes.csv --time 0.1 --start corner --box 20",
        "bare.txt --time 0.1 --columns diameter",
    ] {
        let summary = folder.json(&format!("run {options} --output end.csv --force"));
        let end = state(&folder, "end.csv");
        assert_eq!(sorted_diameters(&end), diameters, "{options}");
        if options.contains("jammed") {
            let filled: f64 = diameters.iter().map(|d| std::f64::consts::FRAC_PI_6 * d.powi(3)).sum();
            assert!(filled / end.lengths.unwrap().iter().product::<f64>() > 0.58);
        }
        folder.write("summary.json", summary.to_string());
        assert_eq!(folder.json("run summary.json")["digest"], summary["digest"], "{options}");
    }
}

#[test]
fn another_count_of_balls_keeps_the_measured_distribution() {
    let folder = Folder::new();
    let thrice: Vec<f64> = measured(&folder).into_iter().flat_map(|diameter| [diameter; 3]).collect();
    folder.json("run sizes.csv --balls 120 --time 0.1 --output end.csv");
    assert_eq!(sorted_diameters(&state(&folder, "end.csv")), thrice);
    folder.json("run end.csv --set sizes_only=true --start random --density 0.1 --time 0.1 --output again.csv");
    assert_eq!(sorted_diameters(&state(&folder, "again.csv")), thrice);
}

#[test]
fn a_list_of_sizes_keeps_its_species_and_densities() {
    let folder = Folder::new();
    folder.write("in.csv", "radius,density,species\n1,3,glass\n0.5,6,steel\n");
    folder.json("run in.csv --start random --box 20 --time 0.1 --output end.csv");
    let end = state(&folder, "end.csv");
    let masses = end.masses.unwrap();
    assert!((masses[0] / 4.0 - std::f64::consts::PI).abs() + (masses[1] - std::f64::consts::PI).abs() < 1e-14);
    assert_eq!(
        end.species.map(|species| (species.index, species.names.concat())),
        Some((vec![0, 1], "glasssteel".into()))
    );
}

#[test]
fn sizes_that_are_in_doubt_or_given_twice_are_refused() {
    let folder = Folder::new();
    measured(&folder);
    folder.run("run bare.txt").ends(2, &["--columns diameter"]);
    folder.run("run sizes.csv --radius 1").ends(2, &["leave out --radius"]);
    for options in ["--box 1.5,40,40", "--box 2.5", "--box 40 --density 0.3"] {
        let refusal = folder.run(&format!("run sizes.csv {options}"));
        assert!(!refusal.ends(2, &["--box"]).stderr.contains("--radius"), "{options}");
    }
    folder.run("convert sizes.csv out.xyz").ends(2, &["sizes and no positions"]);
    for cell in ["n/a", "about 2", "#N/A"] {
        folder.write("damaged.csv", format!("diameter\n{cell}\n1.5\n2.5\n"));
        folder.run("run damaged.csv").ends(2, &["line 2", cell]);
    }
    folder.write("sieve.csv", "diameter,count\n1,30\n2,10\n");
    folder.run("run sieve.csv").ends(2, &["`count`", "distribution"]);
    folder.write("placed.csv", "east,north,radius\n1,3,0.5\n");
    folder.run("run placed.csv").ends(2, &["positions", "--columns"]);
    folder.run("run --columns x,y").ends(2, &["input file"]);
}

#[test]
fn columns_are_named_by_a_flag_or_a_key() {
    let folder = Folder::new();
    folder.write("in.dat", "2 2 1\n6 2 3\n");
    folder.run("convert in.dat out.csv").ends(2, &["--columns"]);
    folder.run("convert in.dat out.csv --columns x,y,diameter --all-frames").ends(0, &[]);
    assert_eq!(state(&folder, "out.csv").radii, Some(vec![0.5, 1.5]));
    let digest = folder.json("run out.csv --time 1")["digest"].clone();
    for key in ["'x,y,d'", "['x', 'y', 'd']"] {
        folder.write("s.toml", format!("input = 'in.dat'\ncolumns = {key}"));
        assert_eq!(folder.json("run s.toml --time 1")["digest"], digest);
    }
    assert_eq!(folder.json("run in.dat --columns x,y,d --time 1")["digest"], digest);
}

#[test]
fn a_speed_in_metres_carries_a_ball_across_a_box_in_millimetres() {
    let folder = Folder::new();
    folder.write("in.csv", "# box = 50 50\n# boundary = wall\nx (mm),y (mm),d (cm),vx (m/s),vy (m/s)\n5,9,0.4,2,0\n");
    folder.run("run in.csv --time 0.03 --output end.csv").ends(0, &["mm, s"]);
    // 43 mm to the wall, and 17 back.
    assert!((state(&folder, "end.csv").positions[0][0] - 31.0).abs() < 1e-12);
}

#[test]
fn a_species_name_that_no_file_could_hold_is_refused_before_the_run() {
    let folder = Folder::new();
    let line =
        |letters| format!("run --balls 9 --time 0.1 --set species.0.name={} --output o.csv", "n".repeat(letters));
    folder.run(&line(257)).ends(2, &["species.0.name", "256 bytes"]);
    assert!(folder.names().is_empty());
    folder.json(&line(256));
    assert_eq!(state(&folder, "o.csv").species.unwrap().names[0].len(), 256);
}
