//! From a `[[body]]` table to a solid, and to bodies of it in motion.

use crate::bodies::{Body, Form, Rotation, Solid, Vector};
use crate::physics::{Random, Stream};
use crate::scenario::{self, BodyShape, PerAxis};
use crate::{Error, Result, formats};

/// Beyond this a hull takes long to build, and a sphere or a coarser mesh would do as well.
const MAX_VERTICES: usize = 1_000_000;

/// Builds the table's solid, and writes out its shape, size and mass. `size` is the default but for a mesh.
pub fn resolve(table: &mut scenario::Body, size: f64, mass: f64, notes: &mut Vec<String>) -> Result<Solid> {
    let shape = *table.shape.insert(table.shape());
    let mass = *table.mass.get_or_insert(mass);
    if let Some(path) = &mut table.mesh {
        // A summary or a checkpoint may be read from another folder.
        let mesh = formats::mesh::read(path, notes)?;
        let name = path.display().to_string();
        *path = std::path::absolute(&path).unwrap_or(path.clone());
        if mesh.vertices.len() > MAX_VERTICES {
            return Err(Error::setting(format!("{name} has over {MAX_VERTICES} vertices: simplify it")));
        }
        let [low, high] = mesh.bounds().map(Vector::from);
        let extent = (high - low).max_element();
        let scale = table.size.get_or_insert(PerAxis(vec![extent])).0[0] / extent;
        let points = mesh.vertices.iter().map(|vertex| vertex.map(|x| x * scale)).collect();
        let solid = Solid::new(Form::Hull { points }, mass).ok_or_else(|| {
            Error::setting(format!(
                "{name} is flat, and so no solid: give it a thickness, or use `shape = \"triangle\"`"
            ))
        })?;
        let area = |[a, b, c]: [Vector; 3]| 0.5 * (b - a).cross(c - a).length();
        let (corners, faces) = solid.surface();
        let hull_area: f64 = faces.iter().map(|face| area(face.map(|corner| corners[corner as usize]))).sum();
        if (mesh.area() * scale * scale / hull_area - 1.0).abs() > 1e-4 {
            notes.push(format!("{name} is not a closed convex surface: its convex hull is used"));
        }
        return Ok(solid);
    }
    let sides = &table.size.get_or_insert(PerAxis(vec![size])).0;
    let form = match shape {
        BodyShape::Sphere => Form::Sphere { diameter: sides[0] },
        BodyShape::Triangle => Form::Triangle { side: sides[0] },
        _ => Form::Box { sides: [0, 1, 2].map(|d| sides[d % sides.len()]) },
    };
    Ok(Solid::new(form, mass).expect("only a hull can fail"))
}

/// The longest side of a resolved table.
pub fn size_of(table: &scenario::Body) -> f64 {
    table.size.iter().flat_map(|size| &size.0).copied().fold(0.0, f64::max)
}

/// Gives a body that has been placed the table's motion, and where it names none, a thermal one.
pub fn set_moving(body: &mut Body, table: &scenario::Body, solid: &Solid, seed: u64, temperature: f64) {
    let mut random = Random::new(seed, Stream::Velocity, body.id, 0);
    body.v = table.velocity.unwrap_or(random.maxwell(3, temperature / solid.mass)).into();
    let thermal = Vector::from(random.maxwell(3, temperature)) * solid.inertia.map(f64::sqrt);
    let given = table.spin.map(|spin| body.orientation.inverse() * Vector::from(spin) * solid.inertia);
    body.momentum = body.orientation * given.unwrap_or(thermal);
}

/// The table's orientation, as that of the principal axes.
pub fn orientation(table: &scenario::Body, solid: &Solid) -> Option<Rotation> {
    table.orientation.map(|parts| (Rotation::from_array(parts).normalize() * solid.frame).normalize())
}
