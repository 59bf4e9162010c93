//! Tables as people keep them: frames in any order, units, columns that repeat each other, and no header at all.

use std::f64::consts::PI;

use super::damage::{accepted, is_sound};
use super::{Dice, assert_refused, assert_says, names, parse, read, sample, state};
use crate::formats::{
    Format, Frame, ReadOptions, Species, TrajectoryWriter, losses, read_all, read_bytes, read_named, to_bytes,
};

fn frames(text: &str) -> Vec<Frame> {
    let nth = |index| read_bytes(text.as_bytes(), "input", ReadOptions { format: None, frame: Some(index) });
    let frames: Vec<Frame> = (0..).map_while(|index| nth(index).ok()).collect();
    assert_says(nth(frames.len() as i64), &["`frame`"]);
    frames
}

fn with_columns(text: &str, columns: &str) -> crate::Result<Frame> {
    let folder = temp_dir::TempDir::new().unwrap();
    let file = folder.path().join("table");
    std::fs::write(&file, text).unwrap();
    read_named(&file, ReadOptions::default(), &columns.split(',').map(String::from).collect::<Vec<_>>())
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-13 * expected.abs(), "{found} is not {expected}");
}

#[test]
fn frames_come_from_the_frame_or_time_column_in_any_row_order() {
    for seed in 0..60 {
        let mut dice = Dice::new(seed);
        let counts: Vec<usize> = (0..=dice.below(12)).map(|_| 1 + dice.below(4)).collect();
        let mut rows: Vec<(usize, usize)> =
            counts.iter().enumerate().flat_map(|(frame, &count)| (0..count).map(move |id| (frame, id))).collect();
        match seed % 4 {
            0 => rows.sort_by_key(|&(frame, id)| (id, frame)),
            1 => rows.reverse(),
            2 => (1..rows.len()).for_each(|at| rows.swap(at, dice.below(at + 1))),
            _ => {}
        }
        let keys = "Time,t,time (s),timestamp,sim_time,frame,step,frame_no,Frame Idx,iteration,snapshot";
        let (place, key) = keys.split(',').enumerate().nth(seed as usize % 11).unwrap();
        let (stem, id) = (if place > 4 { ["", "f_"][dice.below(2)] } else { "" }, ["id", "particle"][dice.below(2)]);
        let row =
            |&(frame, id): &(usize, usize)| format!("{id},{stem}{}{},{frame},{id}\n", 3 * frame, ["", ".0"][id % 2]);
        let found = frames(&format!("{id},{key},x,y\n{}", rows.iter().map(row).collect::<String>()));
        assert_eq!(found.iter().map(Frame::count).collect::<Vec<_>>(), counts);
        for (index, frame) in found.iter().enumerate() {
            assert_eq!(frame.time, (place <= 4).then_some(3.0 * index as f64));
            assert!((0..frame.count()).all(|row| frame.positions[row] == [index as f64, frame.id(row).into(), 0.0]));
        }
    }
    assert_eq!(frames("frame,x,y\nstart,1,1\nend,2,2\nstart,3,3\n")[0].lines, [2, 4]);
    assert!(parse("frame,x,y\nstart,1,1\nend,2,2\n").notes.concat().contains("order of the file"));
    assert_refused("time,x,y\n10:05,1,1\n9:55,3,3\n", &["line 3", "`9:55` is not a number", "`columns`"]);
    assert_eq!(parse("step,timestamp,id,particle,x,y\n0,9:55,4,a,1,1\n0,9:56,5,b,2,2\n").ids, Some(vec![4, 5]));
    assert_eq!(frames("x,y,T\n1,1,300\n2,2,310\n").len(), 1);
    assert_refused("frame,time,x,y\n0,0,1,1\n0,2,3,3\n", &["line 3", "`frame` and `time` disagree"]);
    assert_refused("time,x,y\n0,1,1\n0o,3,3\n", &["line 3", "`time`", "not a number"]);
}

#[test]
fn a_table_cut_inside_a_row_gives_its_last_whole_frame() {
    let whole = "frame,x,y\n0,1,1\n0,2,2\n1,3,3\n1,4,4\n";
    for (tail, x) in [("1,5", 1.0), ("2,5", 3.0), ("2,5,5\n2", 3.0)] {
        let frame = parse(format!("{whole}{tail}"));
        assert_eq!((frame.count(), frame.positions[0][0]), (2, x), "{tail}");
        assert!(frame.notes.concat().contains("ends inside frame"));
    }
    assert_refused(format!("{whole}2,5\n2,6,6\n"), &["line 6", "2 fields"]);
}

#[test]
fn a_state_is_the_same_in_any_units() {
    let lengths = [("m", 1f64), ("mm", 1e-3), ("µm", 1e-6), ("cm", 1e-2), ("inch", 0.0254)];
    let (times, masses) = ([("s", 1.0), ("ms", 1e-3), ("min", 60.0)], [("kg", 1.0), ("g", 1e-3), ("mg", 1e-6)]);
    for seed in 0..200 {
        let mut dice = Dice::new(seed);
        let [x, y, size, way, cube] = [(); 5].map(|()| lengths[dice.below(5)]);
        let ([clock, per], [mass, weight]) =
            ([(); 2].map(|()| times[dice.below(3)]), [(); 2].map(|()| masses[dice.below(3)]));
        let speed =
            (format!("{}{}", way.0, [format!("/{}", per.0), format!(" {}^-1", per.0)][dice.below(2)]), way.1 / per.1);
        let density =
            (format!("{}/{}{}", weight.0, cube.0, ["3", "^3", "³"][dice.below(3)]), weight.1 / cube.1.powi(3));
        let kilograms = 2500.0 * PI / 6.0 * 0.2f64.powi(3);
        let columns = [
            ("y", y.0, 3.0 / y.1),
            ("x", x.0, 2.0 / x.1),
            ("diameter", size.0, 0.2 / size.1),
            ("time", clock.0, 7.0 / clock.1),
            ("vx", &speed.0, 5.0 / speed.1),
            ("vy", "m/s", -4.0),
            ("mass", mass.0, kilograms / mass.1),
            ("density", &density.0, 2500.0 / density.1),
        ];
        let header = match seed % 4 {
            0 => columns.map(|(name, unit, _)| format!("{name} ({unit})")).join(","),
            1 => columns.map(|(name, unit, _)| format!("{name}[{unit}]")).join(","),
            2 => columns.map(|(name, unit, _)| format!("{name}_{unit}")).join(","),
            _ => format!("{}\n{}", columns.map(|column| column.0).join(","), columns.map(|column| column.1).join(",")),
        };
        let frame = parse(format!("{header}\n{}\n", columns.map(|column| column.2.to_string()).join(",")));
        assert_near(frame.positions[0][0] * x.1, 2.0);
        assert_near(frame.positions[0][1] * x.1, 3.0);
        assert_near(frame.radius(0) * x.1, 0.1);
        assert_near(frame.time.unwrap() * per.1, 7.0);
        assert_near(frame.velocity(0)[0] * x.1 / per.1, 5.0);
        assert_near(frame.velocity(0)[1] * x.1 / per.1, -4.0);
        assert_near(frame.mass(0) * mass.1, kilograms);
    }
}

#[test]
fn units_that_cannot_be_converted_are_refused_by_name() {
    assert_refused("x (px),y (px),vx (m/s),vy (m/s)\n1,1,1,1\n", &["line 1", "`x (px)` and `vx (m/s)`"]);
    assert_refused("x,y,vx,vy\nmm,mm,knots,knots\n1,1,1,1\n", &["`x (mm)` and `vx (knots)`"]);
    assert_refused("x (m),y (m),r (kg)\n1,1,1\n", &["`r (kg)`"]);
    assert_refused("x (mm),y (mm),r,vx (m/s),vy (m/s)\n1,1,1,1,1\n", &["`r` has none"]);
    for header in
        ["x (px),y (px),vx (px/frame),vy (px/frame)", "x (a.u.),y (a.u.),vx (a.u.),vy (a.u.)", "x (m),y,vx,vy"]
    {
        assert_eq!(parse(format!("{header}\n1,2,3,4\n")).velocity(0), [3.0, 4.0, 0.0]);
    }
    assert_eq!(parse("x [mm] y [mm] vx [m/s] vy [m/s]\n1 2 3 4\n").velocity(0), [3e3, 4e3, 0.0]);
}

#[test]
fn a_comment_is_converted_to_the_units_of_the_columns() {
    let table = |comment| format!("# {comment}\nx (mm),y (mm),vx (mm/s),vy (mm/s)\n1,1,1,1\n");
    for comment in ["box (m) = 2 3, time = 500 ms", "box = 200x300 cm; time [ms]: 500", "box: 2m x 3m, time=0.5s"] {
        let frame = parse(table(comment));
        assert_eq!((frame.lengths, frame.time), (Some([2e3, 3e3, 0.0]), Some(0.5)), "{comment}");
    }
    assert_refused(table("box (px) = 2 3"), &["`box`", "`px`"]);
    for comment in ["time = 5 steps", "box volume = 6"] {
        assert!(parse(table(comment)).notes.concat().contains("not used"), "{comment}");
    }
}

#[test]
fn a_histogram_of_sizes_is_no_list_of_balls() {
    for title in ["N", "number", "freq", "pdf", "Q3", "weight", "n_particles", "Volume (%)", "counts"] {
        assert_refused(
            format!("diameter (um),{title}\n10,5\n20,7\n"),
            &[&format!("column `{title}`"), "distribution", "by number"],
        );
    }
}

#[test]
fn a_column_gives_the_quantity_that_it_implies() {
    assert_near(parse("x,y,z,d,density\n1,1,1,2,3\n").mass(0), 4.0 * PI);
    assert_near(parse("x,y,r,density\n1,1,2,3\n").mass(0), 12.0 * PI);
    assert_near(parse("x,y,r (m),rho (kg/m3)\n1,1,1,3\n").mass(0), 4.0 * PI);
    assert_near(parse(format!("x,y,z,mass,density\n1,1,1,{},3\n", 32.0 * PI)).radius(0), 2.0);
    assert_eq!(parse("x,y,px,py,mass\n1,1,6,-2,4\n").velocity(0), [1.5, -0.5, 0.0]);
    assert_eq!(parse("x,y,vx,vy,px,py\n1,1,0,2,0,8\n").mass(0), 4.0);
    assert_refused("x,y,px,py\n1,1,6,-2\n", &["`px`", "masses are unknown"]);
    assert_refused("x,y,density\n1,1,6\n", &["`density`", "sizes"]);
}

#[test]
fn columns_that_say_the_same_must_agree_to_their_digits() {
    let titles = ["radius", "diameter", "density", "mass", "vx", "vy", "vz", "px", "py", "pz"];
    for seed in 0..100 {
        let mut dice = Dice::new(seed);
        let mut ball = || {
            let [radius, density, vx, vy, vz] = [(); 5].map(|()| dice.between(1.0, 2.0));
            let mass = density * 4.0 / 3.0 * PI * radius.powi(3);
            [radius, 2.0 * radius, density, mass, vx, -vy, vz, mass * vx, -mass * vy, mass * vz]
        };
        let mut rows = [ball(), ball(), ball()];
        let decimals = 2 + dice.below(10);
        let table = |rows: [[f64; 10]; 3]| {
            let rows = rows.map(|row| format!("0,0,0,{}", row.map(|value| format!("{value:.decimals$}")).join(",")));
            format!("x,y,z,{}\n{}\n", titles.join(","), rows.join("\n"))
        };
        assert!((parse(table(rows)).mass(2) - rows[2][3]).abs() < 0.0051);
        let wrong = dice.below(titles.len());
        rows[1][wrong] *= 1.1;
        assert_refused(table(rows), &["line 3", "disagree", &format!("`{}`", titles[wrong])]);
    }
    assert_refused("x,y,r,d\n1,1,1,3\n", &["`r` and `d` disagree"]);
    assert_refused("x,y,vx,vy,px,py\n1,1,1,2,2,5\n", &["`vx` and `px` disagree"]);
}

#[test]
fn whatever_varies_between_frames_survives_a_table() {
    let folder = temp_dir::TempDir::new().unwrap();
    for seed in 0..40 {
        let (mut dice, path) = (Dice::new(seed), folder.path().join("t.csv"));
        let mut writer = TrajectoryWriter::create(&path, Format::Csv).unwrap();
        let mut written = Vec::new();
        for step in 0..6 {
            let (count, dim, kind) = (dice.below(3), 2 + dice.below(2), dice.below(3));
            let vector = |value: f64| [value, 2.0, if dim == 3 { 3.0 } else { 0.0 }];
            let has_images = step >= seed % 7;
            let frame = Frame {
                dim,
                time: Some(0.5 * step as f64),
                lengths: [None, Some(vector(8.0)), Some(vector(9.0))][dice.below(3)],
                periodic: [None, Some([true, false, false]), Some([false; 3])][dice.below(3)],
                positions: vec![vector(dice.between(0.0, 1.0)); count],
                velocities: (dice.below(2) == 0).then(|| vec![vector(-1.0); count]),
                ids: Some((0..count as u32).collect()),
                species: (kind * count > 0).then(|| Species { index: vec![0; count], names: vec![kind.to_string()] }),
                images: has_images.then(|| vec![[step as i32, 0, 0]; count]),
                ..Frame::default()
            };
            writer.append(&frame).unwrap();
            written.push(frame);
        }
        let back: Vec<Frame> = read_all(&path, None).unwrap().map(|frame| state(frame.unwrap())).collect();
        // Each frame that is read lists the species of the whole file, so balls are compared by name.
        let named = |frame: &Frame| (names(frame).join(" "), Frame { species: None, ..frame.clone() });
        let [back, written] = [back, written].map(|frames| frames.iter().map(named).collect::<Vec<_>>());
        assert_eq!(back, written, "{}", std::fs::read_to_string(&path).unwrap());
    }
}

#[test]
fn sph_keeps_the_letter_of_a_type_and_says_what_its_program_needs() {
    let [both, second] =
        ["1,1,1,0.5,1\n3,3,3,0.5,2\n", "1,1,1,1.5,2\n"].map(|rows| parse(format!("# box = 9\nx,y,z,r,type\n{rows}")));
    assert!(to_bytes(Format::Sph, &second).ends_with(b"\nb 1.0 1.0 1.0 1.5\n"));
    let [of_both, of_second] = [both, second].map(|frame| losses(Format::Sph, &frame).unwrap().concat());
    assert!(of_both.contains("`2` as b") && !of_both.contains("EDMD"), "{of_both}");
    assert!(of_second.contains("radii up to 0.5"), "{of_second}");
}

/// Balls near the sites of a cubic lattice, which nearly touch.
fn packing(dice: &mut Dice) -> Vec<[f64; 4]> {
    let mut ball = |site: usize| {
        let [x, y, z] = [site % 3, site / 3 % 3, site / 9].map(|at| at as f64 - 1.0 + dice.between(0.0, 0.05));
        [x, y, z, dice.between(0.4, 0.47)]
    };
    (0..27).map(&mut ball).collect()
}

#[track_caller]
fn assert_holds(frame: &Frame, balls: &[[f64; 4]]) {
    let found = (0..frame.count())
        .map(|row| [0, 1, 2, 3].map(|at| *frame.positions[row].get(at).unwrap_or(&frame.radius(row))));
    assert_eq!(found.collect::<Vec<_>>(), balls);
}

#[test]
fn a_bare_list_is_read_however_it_is_separated() {
    for seed in 0..60 {
        let mut dice = Dice::new(seed);
        let (balls, separator) = (packing(&mut dice), [" ", "\t", ",", ", ", ";", "   ", " \t"][dice.below(7)]);
        let (has_ids, top) =
            (dice.below(2) == 0, ["", "# radius and place\n", "My bed\n\n", "\u{feff}"][dice.below(4)]);
        let row = |(id, ball): (usize, &[f64; 4])| {
            let id = if has_ids { format!("{}{separator}", 100 - id) } else { String::new() };
            format!("{id}{}\r\n", ball.map(|value| value.to_string()).join(separator))
        };
        let rows: String = balls.iter().enumerate().map(row).collect();
        let has_commas = !separator.contains(',') && dice.below(2) == 0;
        let frame = parse(format!("{top}{}", if has_commas { rows.replace('.', ",") } else { rows }));
        assert_holds(&frame, &balls);
        assert_eq!(frame.id(1), if has_ids { 99 } else { 1 });
        assert!(frame.notes.concat().contains("x y z radius"));
    }
}

#[test]
fn a_list_that_leaves_a_doubt_is_refused_until_its_columns_are_named() {
    let balls = packing(&mut Dice::new(1));
    let lists = "x,y,z,d x,y,z,d/4 id,x,y,z x,y,z,type id,x,y,r type,x,y,r x,y,vx,vy x,y,z x,y,z,r,type id,type,x,y,z";
    for (list, decimals) in lists.split(' ').flat_map(|list| [(list, ""), (list, ".0")]) {
        let columns = &list.replace("/4", "");
        let row = |(id, &[x, y, z, r]): (usize, &[f64; 4])| {
            let value = |name| match name {
                "id" => format!("{id}{decimals}"),
                "type" => format!("{}{decimals}", 1 + id % 2),
                _ => [x, y, z, r, 2.0 * r, r / 2.0, z, x]
                    ["x y z r d d/4 vx vy".split(' ').position(|it| it == name).unwrap()]
                .to_string(),
            };
            list.split(',').map(value).collect::<Vec<_>>().join(" ") + "\n"
        };
        let text: String = balls.iter().enumerate().map(row).collect();
        assert_refused(&text, &["line 1", "no header", "`columns = "]);
        let expected = state(parse(format!("{}\n{text}", columns.replace(',', " "))));
        for top in ["", "27\n", "Bed 4\nfirst second third\n"] {
            assert_eq!(state(with_columns(&format!("{top}{text}"), columns).unwrap()), expected, "{columns}");
        }
    }
    assert_refused("a,b,c,e\n0.5,0.5,0.5,0.25\n", &["line 1", "`columns`"]);
    assert_refused("# radius 0.5\n0.5 0.5\n", &["line 2", "`columns = "]);
    for top in ["2\n", "2\n# x y z r\n"] {
        assert_holds(&parse(format!("{top}0.5 1 1 0.5\n1.5 1 1 0.5\n")), &[[0.5, 1.0, 1.0, 0.5], [1.5, 1.0, 1.0, 0.5]]);
    }
    assert_refused("0.5 0.5 0.5 0.25\n1.5 nan 0.5 0.25\n", &["line 2", "finite"]);
    assert_refused("nan 0.5 0.5 0.25\n1.5 0.5 0.5 0.25\n", &["line 1", "finite"]);
}

#[test]
fn named_columns_replace_a_header_but_keep_its_units() {
    let frame = with_columns("a (m),b (m),junk,size (mm)\n1,2,none,500\n", "x,y,_,diameter").unwrap();
    assert_holds(&frame, &[[1.0, 2.0, 0.0, 0.25]]);
    assert_eq!(with_columns("x,y,r,d\n1,1,1,3\n", "x,y,_,d").unwrap().radius(0), 1.5);
    for (text, words) in [("1 2 3\n", "3 fields"), ("1\n4 4 4\na 1 1 1 0.5\n", "is sph")] {
        assert_says(with_columns(text, "x,y,z,r"), &[words]);
    }
}

#[test]
fn the_lists_of_yade_and_pomelo_name_their_own_columns_and_box() {
    let ball = [[1.0, 2.0, 3.0, 4.0]];
    for text in [
        "#format x_y_z_r\n1\t2\t3\t4\n",
        "#format x_y_z_r_matId\n# a comment\n1\t2\t3\t4\t0\n",
        "#format id_x_y_z_r_matId\n7\t1\t2\t3\t4\t0\n",
        "#format x_y_z_r_attrs\n1\t2\t3\t4\t5\t6\n",
        "#format x_y_z_r_attrs\n# x y z r stress\n1\t2\t3\t4\t5\n",
        "# columns: x, y, z, r\n1 2 3 4\n",
    ] {
        assert_holds(&parse(text), &ball);
    }
    assert_refused("#format x_y_z_r_clumpId\n1\t2\t3\t4\t0\n", &["does not model", "clumps"]);
    for (text, lengths) in [
        ("##PERIODIC:: 20 30 40\n1.0 2.0 3.0 4.0 -1\n", [20.0, 30.0, 40.0]),
        ("boundary_condition = periodic_cuboidal, boxsz = 25\n# x y z r\n1 2 3 4\n", [25.0; 3]),
        (
            "boundary_condition = periodic_cuboidal, boxsx=20, boxsy=30, boxsz=9\n# x y z r\n1 2 3 4\n",
            [20.0, 30.0, 9.0],
        ),
    ] {
        let frame = parse(text);
        assert_holds(&frame, &ball);
        assert_eq!((frame.lengths, frame.periodic), (Some(lengths), Some([true; 3])));
    }
}

fn xyzd(balls: &[[f64; 4]], encode: fn(f64) -> [u8; 8]) -> Vec<u8> {
    balls.iter().flat_map(|&[x, y, z, radius]| [x, y, z, 2.0 * radius]).flat_map(encode).collect()
}

#[test]
fn binary_xyzd_is_told_by_its_content_and_other_layouts_are_refused() {
    for seed in 0..20 {
        let balls = packing(&mut Dice::new(seed));
        let bytes = xyzd(&balls, f64::to_le_bytes);
        assert_holds(&parse(&bytes), &balls);
        assert_says(read(&bytes[..100], "p.xyzd"), &["ends inside ball 3"]);
        assert_says(read(xyzd(&balls, f64::to_be_bytes), "p.xyzd"), &["little-endian"]);
    }
    assert_holds(&read("1 2 3 4\n", "p.xyzd").unwrap(), &[[1.0, 2.0, 3.0, 2.0]]);
}

#[test]
fn the_samples_of_lists_and_frames_hold_the_balls_that_they_describe() {
    assert_holds(&parse(sample("three.xyzd")), &[[1.25, 2.5, 3.5, 0.5], [5.5, 4.25, 1.5, 0.25], [8.75, 6.5, 4.5, 0.5]]);
    assert_holds(&parse(sample("bare.txt")), &[[1.25, 2.5, 3.5, 0.5], [2.0, 2.75, 3.5, 0.25], [1.5, 2.5, 4.5, 0.5]]);
    let last = parse(sample("frames.csv"));
    assert_holds(&last, &[[6.0, 5.0, 0.0, 0.5], [9.0, 7.0, 0.0, 0.75]]);
    assert_near(last.mass(0), 2.5e-3 * PI / 6.0);
}

#[test]
fn damaged_tables_and_lists_are_refused_or_read_as_sound_frames() {
    for clean in [
        &b"# box = 9\nframe,time,id,x,y\n1,2,0,1,1\n0,1,0,2,2\n# no balls in frame 2 at time 3\n1,2,1,3,3\n"[..],
        b"frame,x,y\n0,1,1\n# box = none\nframe,x,y,z\n1,2,2,2\n2,3,3,3\n",
        b"x_mm,y (mm),r,d,rho,vx,vy,px,py\n,,m,m,g/m^2,m/s,m/s,g m/s,g m/s\n1,1,1,2,1,1,0,3.14,0\n",
        b"#format x_y_z_r_attrs\n1\t2\t3\t4\t5\n",
        b"1 0.5 0.5 0.5 0.45\n2 1.5 0.5 0.5 0.45\n",
        &xyzd(&[[1.0, 2.0, 3.0, 0.5]; 3], f64::to_le_bytes),
    ] {
        assert!(accepted(clean, 1000, 2, |bytes| read(bytes, "input")).iter().all(is_sound));
    }
}
