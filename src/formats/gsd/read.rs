//! Frames from the chunks of the HOOMD schema.

use super::container::{Chunk, Container};
use super::spin::{self, ANGMOM, INERTIA, ORIENTATION};
use super::{EXACT_BOX, IDS, PERIODIC, TIME};
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::geometry::is_upright;
use crate::formats::source::Seekable;
use crate::formats::{Bonds, Frame, Species, Want, bonds, check, species};

const FREE_SPHERES: &str = "give a file of free spheres";
const SHAPES: &str = "particles/type_shapes";
const HPMC_RADII: &str = "state/hpmc/sphere/radius";

pub(in crate::formats) struct Reader {
    container: Container,
    /// The frame being read, or else the next one.
    frame: u64,
}

impl Reader {
    pub fn open(input: Box<dyn Seekable>) -> Parsed<Reader> {
        Ok(Reader { container: Container::open(input)?, frame: 0 })
    }

    pub fn count(&self) -> usize {
        self.container.frames() as usize
    }

    pub fn at(&mut self, frame: usize) -> &mut Reader {
        self.frame = frame as u64;
        self
    }

    pub fn next(&mut self, want: Want) -> Parsed<Option<Frame>> {
        if self.frame >= self.container.frames() {
            return Ok(None);
        }
        let frame = if want == Want::Parse { self.read_frame()? } else { Frame::default() };
        self.frame += 1;
        Ok(Some(frame))
    }

    /// A chunk of this frame, or else of frame 0, as the schema prescribes.
    fn chunk(&mut self, name: &str) -> Parsed<Option<Chunk>> {
        self.container.chunk(self.frame, name)?.map_or_else(|| self.container.chunk(0, name), |own| Ok(Some(own)))
    }

    fn fixed<const N: usize>(&mut self, name: &str) -> Parsed<Option<[f64; N]>> {
        let wrong_size = |_| Fault::new(format!("{name} must hold {N} numbers"));
        self.chunk(name)?.map(|chunk| chunk.numbers().try_into().map_err(wrong_size)).transpose()
    }

    /// A chunk with a row for each ball, or for each bond. Frame 0 stands in only if it has as many.
    fn per_ball(&mut self, name: &str, count: usize, columns: u32) -> Parsed<Option<Chunk>> {
        match self.chunk(name)? {
            Some(chunk) if (chunk.entry.rows, chunk.entry.columns) == (count as u64, columns) => Ok(Some(chunk)),
            Some(Chunk { entry, .. }) if entry.frame == self.frame => {
                Err(Fault::new(format!("{name} is {} by {}, not {count} by {columns}", entry.rows, entry.columns)))
            }
            _ => Ok(None),
        }
    }

    /// Whether the frame's positions are its own, while this chunk is frame 0's.
    fn is_inherited(&self, name: &str) -> bool {
        ["particles/position", name].map(|name| self.container.entry(self.frame, name).is_some()) == [true, false]
    }

    fn read_frame(&mut self) -> Parsed<Frame> {
        let count = check::count(self.fixed("particles/N")?.map_or(0, |[count]| count as u64))?;
        let time = self.fixed(TIME)?.map(|[time]| time).filter(|time| !time.is_nan() && !self.is_inherited(TIME));
        let mut frame = Frame { dim: 3, time, ..Frame::default() };
        match self.per_ball("particles/position", count, 3)? {
            Some(positions) => {
                (frame.positions, frame.precision.position) = (positions.vectors(), positions.precision())
            }
            // Writers leave out a chunk that is all zeros.
            None if count <= 1 => frame.positions = vec![[0.0; 3]; count],
            None => return Err(Fault::new(format!("the frame has {count} particles but no particles/position"))),
        }
        self.refuse_unmodelled()?;
        frame.velocities = self.per_ball("particles/velocity", count, 3)?.map(|values| values.vectors());
        frame.masses = self.per_ball("particles/mass", count, 1)?.map(|values| values.numbers());
        self.read_ids(&mut frame)?;
        let images = self.per_ball("particles/image", count, 3)?;
        frame.images = images.map(|images| images.vectors().iter().map(|image| image.map(|i| i as i32)).collect());
        let species = self.read_species(count)?;
        self.read_radii(&species, &mut frame)?;
        frame.species = Some(species).filter(|_| count > 0);
        frame.drop_placeholder_species("A");
        self.read_box(&mut frame)?;
        self.read_spins(&mut frame)?;
        frame.bonds = self.read_bonds()?;
        self.note_inherited(&mut frame);
        Ok(frame)
    }

    fn read_spins(&mut self, frame: &mut Frame) -> Parsed<()> {
        let count = frame.count();
        let mut numbers = |name, columns| self.per_ball(name, count, columns).map(|it| it.map(|chunk| chunk.numbers()));
        if let Some(momenta) = numbers(ANGMOM, 4)? {
            spin::set(frame, &momenta, numbers(INERTIA, 3)?, numbers(ORIENTATION, 4)?);
        }
        Ok(())
    }

    fn read_bonds(&mut self) -> Parsed<Vec<Bonds>> {
        let Some([count]) = self.fixed("bonds/N")?.filter(|[count]| *count > 0.0) else { return Ok(Vec::new()) };
        let names = self.chunk("bonds/types")?.map(|chunk| chunk.strings()).filter(|names| !names.is_empty());
        let names = names.unwrap_or(vec!["1".into()]);
        bonds::check_counts(count as u64, names.len())?;
        // A type that has only its number has no name.
        let of_type = |(name, number): (&String, usize)| {
            if *name == number.to_string() { Ok(Bonds::default()) } else { Bonds::named(name) }
        };
        let mut types = names.iter().zip(1..).map(of_type).collect::<Parsed<Vec<_>>>()?;
        let pairs = self.per_ball("bonds/group", count as usize, 2)?.map(|chunk| chunk.numbers());
        let pairs = pairs.ok_or_else(|| Fault::new(format!("the frame has {count} bonds but no bonds/group")))?;
        let kinds = self.per_ball("bonds/typeid", count as usize, 1)?.map(|chunk| chunk.numbers());
        let index = |value: f64| if value >= 0.0 { value as u32 } else { u32::MAX };
        for (bond, pair) in pairs.as_chunks::<2>().0.iter().enumerate() {
            let kind = kinds.as_ref().map_or(0.0, |kinds| kinds[bond]);
            let lacks = || Fault::new(format!("bond {bond} has typeid {kind}, which bonds/types lacks"));
            types.get_mut(index(kind) as usize).ok_or_else(lacks)?.pairs.push(pair.map(index));
        }
        Ok(types)
    }

    /// Other programs carry the log along unchanged when they add or remove particles.
    fn read_ids(&mut self, frame: &mut Frame) -> Parsed<()> {
        let Some(ids) = self.chunk(IDS)?.map(|chunk| chunk.numbers()) else { return Ok(()) };
        if ids.len() == frame.count() {
            frame.ids = Some(ids.iter().map(|&id| id as u32).collect());
        } else {
            frame.notes.push(format!("{IDS} is for another number of particles, so the balls are numbered anew"));
        }
        Ok(())
    }

    /// A writer leaves out a chunk that has not changed, but HOOMD also leaves out those that it was not asked to keep.
    fn note_inherited(&self, frame: &mut Frame) {
        let has_crossed = frame.images.iter().flatten().any(|image| *image != [0; 3]);
        let (moves, spins) = (frame.velocities.is_some(), frame.spins.is_some());
        for (name, matters) in [("particles/velocity", moves), ("particles/image", has_crossed), (ANGMOM, spins)] {
            if matters && self.is_inherited(name) {
                frame.notes.push(format!(
                    "{name} is taken from frame 0, since this later frame has none, and may be stale: HOOMD keeps it \
                     in every frame only if `dynamic` includes 'momentum'"
                ));
            }
        }
    }

    fn refuse_unmodelled(&mut self) -> Parsed<()> {
        for group in ["angles", "dihedrals", "impropers", "constraints", "pairs"] {
            if self.fixed(&format!("{group}/N"))?.is_some_and(|[count]| count > 0.0) {
                return Err(Fault::unmodelled(group, FREE_SPHERES));
            }
        }
        let mut shapes =
            self.container.names.iter().filter_map(|name| name.strip_prefix("state/hpmc/")?.split_once('/'));
        if let Some((shape, _)) = shapes.find(|(shape, _)| !matches!(*shape, "sphere" | "integrate")) {
            return Err(Fault::unmodelled(format!("the shape {}", quote(shape)), FREE_SPHERES));
        }
        let mut any = |name: &str, differs: fn(&f64) -> bool| -> Parsed<bool> {
            Ok(self.chunk(name)?.is_some_and(|chunk| chunk.numbers().iter().any(differs)))
        };
        // No body is -1, which some writers store unsigned.
        if any("particles/body", |&body| body >= 0.0 && body < f64::from(i32::MAX))? {
            return Err(Fault::unmodelled("rigid bodies (particles/body)", FREE_SPHERES));
        }
        if any("particles/charge", |&charge| charge != 0.0)? {
            return Err(Fault::unmodelled("charges (particles/charge)", "set them to 0 to run hard spheres"));
        }
        Ok(())
    }

    fn read_species(&mut self, count: usize) -> Parsed<Species> {
        let names = self.chunk("particles/types")?.map_or(vec!["A".into()], |chunk| chunk.strings());
        names.iter().try_for_each(|name| species::check_name(name))?;
        let index = self.per_ball("particles/typeid", count, 1)?;
        let index = index.map_or(vec![0; count], |index| index.numbers().iter().map(|&i| i as u32).collect());
        match index.iter().position(|&i| i as usize >= names.len()) {
            Some(ball) => {
                Err(Fault::new(format!("ball {ball} has typeid {}, which particles/types lacks", index[ball])))
            }
            None => Ok(Species { index, names }),
        }
    }

    /// Hard-particle Monte Carlo keeps a size for each type, and ignores particles/diameter.
    fn read_radii(&mut self, species: &Species, frame: &mut Frame) -> Parsed<()> {
        let shapes = self.chunk(SHAPES)?.map(|chunk| chunk.strings()).unwrap_or_default();
        let shapes = shapes.iter().map(|shape| radius_of_shape(shape)).collect::<Parsed<Vec<_>>>()?;
        let hpmc = self.chunk(HPMC_RADII)?;
        let (source, of_types, precision) = match &hpmc {
            Some(radii) => (HPMC_RADII, radii.numbers().into_iter().map(Some).collect(), radii.precision()),
            None => (SHAPES, shapes.clone(), shapes.iter().flatten().copied().map(shape_precision).fold(0.0, f64::max)),
        };
        let of_ball = |ball: usize| *of_types.get(species.index[ball] as usize)?;
        let has_sizes = (0..frame.count()).any(|ball| of_ball(ball).is_some());
        // The schema's default, which some writers store, says nothing against a shape.
        let diameters = self.per_ball("particles/diameter", frame.count(), 1)?;
        if let Some(diameters) = diameters.filter(|given| !has_sizes || given.numbers().iter().any(|&size| size != 1.0))
        {
            let radii: Vec<f64> = diameters.numbers().iter().map(|diameter| 0.5 * diameter).collect();
            let slack = precision + diameters.precision();
            let differs = |&ball: &usize| of_ball(ball).is_some_and(|radius| (radius - radii[ball]).abs() > slack);
            match ((0..radii.len()).find(differs), &hpmc) {
                (Some(ball), None) => {
                    return Err(Fault::new(format!(
                        "particles/diameter and {SHAPES} disagree: ball {ball} has the diameters {} and {}; remove the \
                         one that is stale",
                        diameters.numbers()[ball] as f32,
                        2.0 * of_ball(ball).unwrap_or_default()
                    )));
                }
                (Some(_), Some(_)) => {
                    frame.notes.push(format!("particles/diameter disagrees with {source}, which is read, as in HOOMD"));
                }
                (None, Some(_)) => {}
                (None, None) => {
                    (frame.radii, frame.precision.radius) = (Some(radii), 0.5 * diameters.precision());
                    return Ok(());
                }
            }
        }
        if has_sizes {
            let lacks = |ball: usize| {
                let name = quote(&species.names[species.index[ball] as usize]);
                Fault::new(format!("{source} gives no size for the type {name}; give every type a diameter"))
            };
            let radii = (0..frame.count()).map(|ball| of_ball(ball).ok_or_else(|| lacks(ball)));
            (frame.radii, frame.precision.radius) = (Some(radii.collect::<Parsed<_>>()?), precision);
        }
        Ok(())
    }

    fn read_box(&mut self, frame: &mut Frame) -> Parsed<()> {
        let [x, y, z, xy, xz, yz] = self.fixed("configuration/box")?.unwrap_or([1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
        let dim = match self.fixed("configuration/dimensions")? {
            Some([2.0]) => 2,
            None if z == 0.0 => 2,
            Some([3.0]) | None => 3,
            Some([other]) => return Err(Fault::new(format!("configuration/dimensions is {other}, not 2 or 3"))),
        };
        if !is_upright(xy, 1.0) || (dim == 3 && !(is_upright(xz, 1.0) && is_upright(yz, 1.0))) {
            return Err(Fault::triclinic());
        }
        // The exact box is stale if another program has changed the schema's.
        let exact = self.fixed(EXACT_BOX)?.filter(|exact| exact.map(|side| f64::from(side as f32)) == [x, y, z]);
        let lengths = exact.unwrap_or([x, y, z]);
        frame.set_box(lengths.map(|side| -0.5 * side), lengths);
        frame.precision.length = self.chunk("configuration/box")?.map_or(0.0, |chunk| chunk.precision());
        frame.periodic = Some(self.fixed(PERIODIC)?.map_or([true; 3], |flags| flags.map(|flag| flag != 0.0)));
        if dim == 2 { frame.flatten() } else { Ok(()) }
    }
}

/// The most by which printing can have moved a shape's radius. HOOMD prints six digits of the diameter.
fn shape_precision(radius: f64) -> f64 {
    let diameter = 2.0 * radius;
    let has_six_digits = format!("{diameter:.5e}").parse() == Ok(diameter);
    let step = if has_six_digits { libm::exp10(libm::log10(diameter.abs()).floor() - 5.0) } else { 0.0 };
    0.25 * step + f64::from(f32::EPSILON) * radius
}

/// The radius in one type's JSON shape, which may be empty.
fn radius_of_shape(json: &str) -> Parsed<Option<f64>> {
    if json.trim().is_empty() {
        return Ok(None);
    }
    let shape: serde_json::Value = serde_json::from_str(json)
        .map_err(|_| Fault::new(format!("particles/type_shapes holds {}, which is not JSON", quote(json))))?;
    match shape["type"].as_str() {
        Some("Sphere" | "Disk") | None => Ok(shape["diameter"].as_f64().map(|diameter| 0.5 * diameter)),
        Some(other) => Err(Fault::unmodelled(format!("the shape {}", quote(other)), FREE_SPHERES)),
    }
}
