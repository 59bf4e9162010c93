//! Balls for ParaView: points with a radius, as legacy VTK or XML PolyData. Both are binary, and only written.

pub(super) mod series;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

use super::Frame;

enum Values<'a> {
    Float(&'a [f64]),
    Signed(&'a [i32]),
    Unsigned(&'a [u32]),
}

/// A name, the components of a tuple, and the numbers.
struct Array<'a>(&'static str, usize, Values<'a>);

impl Values<'_> {
    /// The count of numbers, the bytes of each, and their type as legacy and XML files name it.
    fn layout(&self) -> (usize, usize, [&'static str; 2]) {
        match self {
            Values::Float(values) => (values.len(), 8, ["double", "Float64"]),
            Values::Signed(values) => (values.len(), 4, ["int", "Int32"]),
            Values::Unsigned(values) => (values.len(), 4, ["unsigned_int", "UInt32"]),
        }
    }

    /// Legacy files are always big-endian, and XML files may be.
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Values::Float(values) => values.iter().try_for_each(|value| out.write_all(&value.to_be_bytes())),
            Values::Signed(values) => values.iter().try_for_each(|value| out.write_all(&value.to_be_bytes())),
            Values::Unsigned(values) => values.iter().try_for_each(|value| out.write_all(&value.to_be_bytes())),
        }
    }
}

fn of_balls(frame: &Frame) -> Vec<Array<'_>> {
    let arrays = [
        frame.radii.as_deref().map(|radii| Array("radius", 1, Values::Float(radii))),
        frame.velocities.as_deref().map(|v| Array("velocity", 3, Values::Float(v.as_flattened()))),
        frame.masses.as_deref().map(|masses| Array("mass", 1, Values::Float(masses))),
        frame.ids.as_deref().map(|ids| Array("id", 1, Values::Unsigned(ids))),
        frame.species.as_ref().map(|species| Array("species", 1, Values::Unsigned(&species.index))),
        frame.images.as_deref().map(|images| Array("image", 3, Values::Signed(images.as_flattened()))),
        frame.spins.as_deref().map(|spins| Array("angular_velocity", 3, Values::Float(spins.as_flattened()))),
    ];
    arrays.into_iter().flatten().collect()
}

/// `TimeValue` is the name by which VTK's readers know a file's time.
fn of_frame(frame: &Frame) -> Vec<Array<'_>> {
    const FLAGS: [[i32; 3]; 8] =
        [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0], [0, 0, 1], [1, 0, 1], [0, 1, 1], [1, 1, 1]];
    let flags = |axes: [bool; 3]| &FLAGS[(0..frame.dim).map(|d| usize::from(axes[d]) << d).sum::<usize>()];
    let arrays = [
        frame.time.as_ref().map(|time| Array("TimeValue", 1, Values::Float(std::slice::from_ref(time)))),
        frame.lengths.as_ref().map(|lengths| Array("box", 3, Values::Float(lengths))),
        frame.periodic.map(|axes| Array("periodic", 3, Values::Signed(flags(axes)))),
    ];
    arrays.into_iter().flatten().collect()
}

pub(super) fn write_legacy(out: &mut dyn Write, frame: &Frame) -> io::Result<()> {
    let field = |out: &mut dyn Write, Array(name, components, values): &Array| {
        let (count, _, [kind, _]) = values.layout();
        writeln!(out, "{name} {components} {} {kind}", count / components)?;
        values.write(out).and_then(|()| writeln!(out))
    };
    let (count, whole, each) = (frame.count(), of_frame(frame), of_balls(frame));
    writeln!(out, "# vtk DataFile Version 3.0\nwarpball\nBINARY\nDATASET POLYDATA")?;
    writeln!(out, "FIELD FieldData {}", whole.len() + usize::from(frame.species.is_some()))?;
    whole.iter().try_for_each(|array| field(out, array))?;
    if let Some(species) = &frame.species {
        writeln!(out, "species_names 1 {} string", species.names.len())?;
        for name in &species.names {
            // The top two bits say that the length takes four bytes.
            out.write_all(&(1 << 30 | name.len() as u32).to_be_bytes())?;
            out.write_all(name.as_bytes())?;
        }
        writeln!(out)?;
    }
    writeln!(out, "POINTS {count} double")?;
    Values::Float(frame.positions.as_flattened()).write(out)?;
    if count == 0 {
        return writeln!(out);
    }
    // A point that is in no cell is not drawn.
    writeln!(out, "\nVERTICES {count} {}", 2 * count)?;
    (0..count as u32).try_for_each(|ball| out.write_all([1, ball].map(u32::to_be_bytes).as_flattened()))?;
    writeln!(out, "\nPOINT_DATA {count}\nFIELD FieldData {}", each.len())?;
    each.iter().try_for_each(|array| field(out, array))
}

pub(super) fn write_xml(out: &mut dyn Write, frame: &Frame) -> io::Result<()> {
    let count = frame.count();
    let ramp: Vec<i32> = (0..=count as i32).collect();
    let cells = [("connectivity", &ramp[..count]), ("offsets", &ramp[1..])];
    let cells = cells.map(|(name, values)| Array(name, 1, Values::Signed(values))).into();
    let points = vec![Array("position", 3, Values::Float(frame.positions.as_flattened()))];
    let sections = [of_frame(frame), of_balls(frame), points, cells];
    let mut offset = 0;
    let [whole, each, points, cells] = sections.each_ref().map(|arrays| {
        let describe = |Array(name, components, values): &Array| {
            let (count, width, [_, kind]) = values.layout();
            let shape = format!(r#"NumberOfComponents="{components}" NumberOfTuples="{}""#, count / components);
            let tag =
                format!(r#"<DataArray type="{kind}" Name="{name}" {shape} format="appended" offset="{offset}"/>"#);
            offset += 8 + count * width;
            tag + "\n"
        };
        arrays.iter().map(describe).collect::<String>()
    });
    let names = frame.species.as_ref().map_or(String::new(), |species| {
        let bytes = species.names.iter().flat_map(|name| name.bytes().chain([0]));
        let (count, codes) = (species.names.len(), bytes.map(|byte| format!("{byte} ")).collect::<String>());
        format!(r#"<Array type="String" Name="species_names" NumberOfTuples="{count}" format="ascii">{codes}</Array>"#)
    });
    let scalars = if frame.radii.is_some() { r#" Scalars="radius""# } else { "" };
    write!(
        out,
        r#"<?xml version="1.0"?>
<VTKFile type="PolyData" version="1.0" byte_order="BigEndian" header_type="UInt64">
<PolyData>
<FieldData>
{whole}{names}</FieldData>
<Piece NumberOfPoints="{count}" NumberOfVerts="{count}">
<PointData{scalars}>
{each}</PointData>
<Points>
{points}</Points>
<Verts>
{cells}</Verts>
</Piece>
</PolyData>
<AppendedData encoding="raw">
_"#
    )?;
    for Array(.., values) in sections.iter().flatten() {
        let (count, width, _) = values.layout();
        out.write_all(&((count * width) as u64).to_be_bytes())?;
        values.write(out)?;
    }
    writeln!(out, "\n</AppendedData>\n</VTKFile>")
}
