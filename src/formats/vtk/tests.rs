//! `scripts/check_exports.py` holds these files to VTK's own readers.

use crate::formats::{Format, Frame, TrajectoryWriter, to_bytes, write};

fn disks(time: f64) -> Frame {
    let (positions, radii) = (vec![[1.0, 2.0, 0.0], [3.0, time, 0.0]], Some(vec![0.5, 0.25]));
    Frame { dim: 2, time: Some(time), positions, radii, ..Frame::default() }
}

fn doubles(values: &[f64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

#[test]
fn a_legacy_file_has_its_sections_in_order_and_big_endian() {
    let expected: [&[u8]; 7] = [
        b"# vtk DataFile Version 3.0\nwarpball\nBINARY\nDATASET POLYDATA\nFIELD FieldData 1\nTimeValue 1 1 double\n",
        &doubles(&[7.0]),
        b"\nPOINTS 2 double\n",
        &doubles(&[1.0, 2.0, 0.0, 3.0, 7.0, 0.0]),
        b"\nVERTICES 2 4\n\0\0\0\x01\0\0\0\0\0\0\0\x01\0\0\0\x01\nPOINT_DATA 2\nFIELD FieldData 1\nradius 1 2 double\n",
        &doubles(&[0.5, 0.25]),
        b"\n",
    ];
    assert_eq!(to_bytes(Format::Vtk, &disks(7.0)), expected.concat());
}

#[test]
fn each_offset_in_an_xml_file_leads_to_its_array() {
    let bytes = to_bytes(Format::Vtp, &disks(7.0));
    let start = memchr::memmem::find(&bytes, b"\n_").unwrap() + 2;
    let header = std::str::from_utf8(&bytes[..start]).unwrap();
    let arrays = [("TimeValue", &[7.0][..]), ("radius", &[0.5, 0.25]), ("position", &[1.0, 2.0, 0.0, 3.0, 7.0, 0.0])];
    for (name, values) in arrays {
        let tag = header.lines().find(|line| line.contains(&format!("Name=\"{name}\""))).unwrap();
        let offset: usize = tag.rsplit('"').nth(1).unwrap().parse().unwrap();
        let block = [&(8 * values.len() as u64).to_be_bytes()[..], &doubles(values)].concat();
        assert!(bytes[start + offset..].starts_with(&block), "{name}");
    }
}

#[test]
fn a_series_that_is_cut_back_lists_and_keeps_only_the_frames_that_count() {
    let folder = temp_dir::TempDir::new().unwrap();
    let path = folder.path().join("a&b.pvd");
    let mut writer = TrajectoryWriter::create(&path, Format::Pvd).unwrap();
    writer.append(&disks(0.0)).unwrap();
    let mark = writer.sync().unwrap();
    [8.0, 9.0].into_iter().for_each(|time| writer.append(&disks(time)).unwrap());
    TrajectoryWriter::reopen(&path, Format::Pvd, mark).unwrap().append(&disks(0.5)).unwrap();

    let index = std::fs::read_to_string(&path).unwrap();
    let expected = [
        "<Collection>",
        r#"<DataSet timestep="0.0" file="a&amp;b.pvd.frames/000000.vtp"/>"#,
        r#"<DataSet timestep="0.5" file="a&amp;b.pvd.frames/000001.vtp"/>"#,
        "</Collection>",
        "</VTKFile>",
    ];
    assert_eq!(index.lines().skip(2).collect::<Vec<_>>(), expected);
    let (frames, last) = (folder.path().join("a&b.pvd.frames"), to_bytes(Format::Vtp, &disks(0.5)));
    assert_eq!((frames.read_dir().unwrap().count(), std::fs::read(frames.join("000001.vtp")).unwrap()), (2, last));
    assert!(write(&path, Format::Pvd, &disks(0.0)).unwrap_err().to_string().contains(".vtp"));
}
