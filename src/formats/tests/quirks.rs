//! Files as people and spreadsheets save them.

use super::{TEXT_SAMPLES, assert_refused, dump_in, parse, resaved, sample, sample_text, state};
use crate::formats::compression::Compression;

fn separated_by(text: &str, separator: &str) -> String {
    text.replace(if text.contains("id,x") { "," } else { " " }, separator)
}

/// Changes every line that is not a row of values.
fn change_headers(text: &str, change: fn(&str) -> String) -> String {
    let is_header =
        |line: &str| ["id,x", "ITEM", "Lattice", "atom", "Atom", "lo ", "Velo"].iter().any(|h| line.contains(h));
    text.lines().map(|line| if is_header(line) { change(line) } else { line.into() } + "\n").collect()
}

#[test]
fn every_text_reader_gives_the_clean_result_for_a_file_saved_another_way() {
    for name in TEXT_SAMPLES {
        let text = sample_text(name);
        let variants: [Vec<u8>; 8] = [
            separated_by(&text, "\t").into(),
            separated_by(&text, ";").replace('.', ",").into(),
            change_headers(&text, str::to_uppercase).into(),
            change_headers(&text, str::to_lowercase).into(),
            text.replace('\n', "\n\n").into(),
            text.replace('\n', " \n \n").into(),
            [b"Donn\xe9es\n", text.as_bytes()].concat(),
            format!("```\n{text}```\n").into(),
        ];
        for (index, variant) in resaved(&text).chain(variants).enumerate() {
            assert_eq!(state(parse(variant)), state(parse(&text)), "{name}, variant {index}");
        }
    }
    let xml = sample_text("three.xml");
    for variant in [format!("\u{feff}{xml}"), xml.replace('\n', "\r\n"), format!("Title\n{xml}"), xml.to_uppercase()] {
        assert_eq!(parse(variant).positions, parse(&xml).positions);
    }
}

#[test]
fn a_line_is_counted_once_however_it_ends() {
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(parse(["x,y", "", "1,2", "3,4", ""].join(end)).lines, [3, 4]);
    }
}

#[test]
fn csv_headers_are_understood_as_other_programs_write_them() {
    for text in [
        "X, Y, R\n1.5, 2, 0.25\n",
        "\"x\",\"y\",\"note\",\"radius\"\n\"1.5\",\"2\",\"a, \"\"b\"\"\",\"0.25\"\n",
        "# x y radius\n1.5e+00   2.0e+00 2.5e-01\n",
        ",pos_x (mm),pos_y (mm),Diameter [mm],\n0,1.5,2,0.5,\n,,,,\n",
        "sep=;\nx;y;radius\nm;m;m\n1,5;2;0,25\n",
        "x,y,r,g,b,radius\n1.5,2,255,0,0,0.25\n",
        "x,y,r\n# x and y are in metres\n1.5,2,0.25\n",
        "x\u{a0}y\u{a0}r\n1.5\u{a0}2\u{a0}0.25\n",
        "Points:0,Points:1,radius\n1.5,2,0.25\n",
        "# the box of marbles in x and y\nx|y|r\n1.5D0|2|.25\n",
    ] {
        let frame = parse(text);
        assert_eq!((frame.positions, frame.radii), (vec![[1.5, 2.0, 0.0]], Some(vec![0.25])), "{text}");
    }
    for comment in ["box=4,5 boundary=wall,periodic", "Box: 4 x 5\n# Boundary: wall, periodic,,"] {
        let frame = parse(format!("# {comment}\nx,y\n1,1\n"));
        assert_eq!((frame.lengths, frame.periodic), (Some([4.0, 5.0, 0.0]), Some([false, true, false])));
    }
}

#[test]
fn an_ambiguous_table_is_refused_with_the_cause() {
    assert_refused("x;y\n1.234;0,5\n", &["line 2", "ambiguous", "thousands"]);
    assert_refused("x,y,pos_x\n1,2,3\n", &["line 1", "`x` and `pos_x`"]);
    assert_refused("x (m),y (m),radius (px)\n1,2,3\n", &["line 1", "different units"]);
    assert_refused("1.5,2.5\n3.5,4.5\n", &["header"]);
    assert_refused("x,y\n1.5;2.5\n3.5,4.5\n", &["line 2"]);
    assert_refused("x,y\nnan,nan\n3.5,4.5\n", &["line 2"]);
    assert_refused("x,y\n1,2\n#DIV/0!,4\n", &["line 3", "not a number"]);
    assert_refused("x,y\n#N/A,2\n3,4\n", &["line 2", "not a number"]);
    assert_refused("", &["empty"]);
}

#[test]
fn compressed_files_read_like_plain_ones_even_in_several_streams() {
    for compression in [Compression::Gzip, Compression::Bzip2, Compression::Zstd] {
        for name in ["three.dump", "three.gsd", "three.xml"] {
            let (plain, mut packed) = (sample(name), Vec::new());
            plain.chunks(300).for_each(|part| compression.encode(part, &mut packed).unwrap());
            assert_eq!(parse(&packed), parse(&plain), "{name} in {compression:?}");
            assert_refused(&packed[..packed.len() - 9], &["cannot read"]);
        }
    }
}

#[test]
fn scaled_disks_lie_at_no_height_with_or_without_a_box() {
    for (sides, expected) in [("pp pp pp", [2.5, 4.0, 0.0]), ("ss ss pp", [-2.5, 0.0, 0.0])] {
        let frame = parse(dump_in(&format!("{sides}\n-5 5\n-4 4\n-0.5 0.5"), "id xs ys", &["1 0.25 0.5"]));
        assert_eq!((frame.dim, frame.positions), (2, vec![expected]), "{sides}");
    }
}
