//! The physics section of a run's report: each measurement, with its theory where one applies.

use super::{Axis, Page, Plot, Series};
use crate::measure::{Findings, Fluid, Table, glance};
use crate::state::State;

/// Columns that hold a theory, and its name in a legend.
const THEORIES: [(&str, &str); 6] = [
    ("maxwell", "Maxwell"),
    ("percus_yevick", "Percus-Yevick"),
    ("enskog", "Enskog"),
    ("barometric", "ideal gas"),
    ("haff", "Haff's law"),
    ("equation_of_state", "equation of state"),
];

/// `end` is the run's last state.
pub(crate) fn add_physics(page: &mut Page, findings: &Findings, end: &State, species: &[String]) {
    page.heading("Physics");
    for warning in &findings.warnings {
        page.callout(&format!("Warning: {warning}."));
    }
    // Only these tables come unasked.
    let unsampled = if findings.tables.iter().all(|table| ["blocks", "internal"].contains(&table.name)) {
        glance(end)
    } else {
        Vec::new()
    };
    if !unsampled.is_empty() {
        page.paragraph(
            "The speeds and g(r) are those of the last state alone. `--measure all` averages them over the run, \
             and adds S(k), bond order, profiles and transport.",
        );
    }
    for table in findings.tables.iter().chain(&unsampled).filter(|table| !table.is_empty()) {
        add_table(page, table, end, species);
    }
}

#[cfg(feature = "bodies")]
pub(crate) fn add_body_physics(page: &mut Page, findings: &Findings) {
    for blocks in findings.tables.iter().filter(|table| !table.is_empty()) {
        let line = |name: &str, column: &str| Series::points(name, series(blocks, "time", column)).joined();
        let over_time = |title: &str, y: &str| Plot::new(title, Axis::linear("time"), Axis::linear(y).including(0.0));
        let pressure = over_time("Pressure", "force on the walls over their area").with(line("measured", "pressure"));
        let kt = over_time("Temperature", "kT")
            .with(line("translation", "translational_temperature"))
            .with(line("rotation", "rotational_temperature"));
        page.heading("Physics").plot(&pressure, "The blocks whose scatter gives the error bars.");
        page.plot(&kt, "In equilibrium the two are equal. Smooth spheres are left out of the rotation.");
    }
}

fn add_table(page: &mut Page, table: &Table, end: &State, species: &[String]) {
    let plot =
        |title: &str, x: Axis, y: Axis, columns: [&str; 2]| measured(Plot::new(title, x, y), table, columns, species);
    let add_history =
        |page: &mut Page, table: &Table, title: &str, y: Axis| add_history(page, table, (title, y), species);
    let (linear, from_zero) = (Axis::linear, |label: &str| Axis::linear(label).including(0.0));
    match table.name {
        "blocks" => add_blocks(page, table, end),
        "speeds" => {
            let speeds = plot("Speed distribution", from_zero("speed"), from_zero("density"), ["speed", "density"]);
            page.plot(&with_theory(speeds, table, "speed"), "Maxwell's curve is for these masses at the mean kT.");
        }
        "rdf" => {
            let rdf = plot("Radial distribution", linear("r"), linear("g(r)"), ["r", "g"]);
            page.plot(
                &with_theory(rdf, table, "r"),
                "Pairs at a distance, over those of an ideal gas in the same box.",
            );
        }
        "sk" => {
            let sk = plot("Structure factor", from_zero("k"), from_zero("S(k)"), ["k", "s"]);
            page.plot(&with_theory(sk, table, "k"), "Each point is a mean over wavevectors that fit the box.");
        }
        "profile" => {
            let density = plot("Density profile", linear("position"), from_zero("density"), ["position", "density"]);
            page.plot(&with_theory(density, table, "position"), "Centres per volume, in slabs across the axis.");
            let kt = plot("Temperature profile", linear("position"), from_zero("kT"), ["position", "temperature"]);
            page.plot(&kt, "Of the balls in each slab, about the slab's own flow.");
            let along = |axis: &&str| {
                let column = format!("velocity_{axis}");
                Series::points(*axis, series(table, "position", &column))
                    .errors(table.column(&format!("{column}_error")))
            };
            let velocity = Plot::new("Velocity profile", linear("position"), from_zero("velocity"));
            let velocity = ["x", "y", "z"][..end.dynamics.domain.dim].iter().map(along).fold(velocity, Plot::with);
            page.plot(&velocity, "Of the centre of mass of each slab.");
        }
        "scattering" => {
            let decay =
                plot("Self-intermediate scattering", Axis::log("lag"), from_zero("Fs(k, lag)"), ["lag", "scattering"]);
            let level = table.column("lag").into_iter().map(|lag| (lag, libm::exp(-1.0)));
            page.plot(
                &decay.with(Series::dashed("1/e", level)),
                "The relaxation time is the lag at which it falls to 1/e.",
            );
        }
        name @ ("viscosity" | "conductivity") => {
            let title = if name == "viscosity" { "Shear viscosity" } else { "Thermal conductivity" };
            let slopes = plot(title, Axis::log("lag"), from_zero(name), ["lag", name]);
            let caption =
                "From the growth of the squared Helfand moment. The summary has an early point of the level part.";
            page.plot(&with_theory(slopes, table, "lag"), caption);
        }
        "internal" => {
            for column in &table.columns()[1..] {
                let name = column.replace('_', " ");
                let means = Series::points("measured", series(table, "time", column)).joined();
                let title = name[..1].to_uppercase() + &name[1..];
                page.plot(
                    &Plot::new(&title, linear("time"), Axis::linear(&name)).with(means),
                    "The mean of each block.",
                );
            }
        }
        "tensor" => add_history(page, table, "Pressure tensor", from_zero("pressure")),
        "species" => add_history(page, table, "Temperature of each species", linear("kT")),
        "heat_flux" => add_history(page, table, "Heat flux", from_zero("heat given to the balls, per area and time")),
        "chemical_potential" => add_history(page, table, "Excess chemical potential", linear("in kT")),
        "crystalline_fraction" => add_history(page, table, "Crystalline fraction", from_zero("share of the balls")),
        "msd" => {
            let msd = plot("Mean squared displacement", Axis::log("lag"), Axis::log("MSD"), ["lag", "msd"]);
            page.plot(&with_theory(msd, table, "lag"), "Along unwrapped paths: slope 2 in flight, 1 in diffusion.");
            let slope = plot("Diffusion coefficient", Axis::log("lag"), from_zero("D"), ["lag", "diffusion"]);
            page.plot(&slope, "From the slope of the displacement. The last point counts if the curve is level there.");
        }
        "vacf" => {
            let vacf = plot("Velocity autocorrelation", Axis::log("lag"), linear("v(0)·v(lag)"), ["lag", "vacf"]);
            page.plot(&with_theory(vacf, table, "lag"), "A dip below zero means that neighbours turn a ball back.");
        }
        _ => add_order(page, table, if end.dynamics.domain.dim == 2 { "psi6" } else { "q6" }),
    }
}

fn series(table: &Table, x: &str, y: &str) -> impl Iterator<Item = (f64, f64)> + use<> {
    table.column(x).into_iter().zip(table.column(y))
}

/// A species, from its number in a column's title.
fn named(kind: &str, species: &[String]) -> String {
    match kind.parse().ok().and_then(|index: usize| species.get(index)).map_or(kind, String::as_str) {
        number if number.parse::<u32>().is_ok() => format!("species {number}"),
        name => name.to_owned(),
    }
}

/// The column `y` with its errors, and a line for each of its parts by species.
fn measured(plot: Plot, table: &Table, [x, y]: [&str; 2], species: &[String]) -> Plot {
    let whole = Series::points("measured", series(table, x, y)).errors(table.column(&format!("{y}_error")));
    let parts = table.columns().iter().filter(|name| !name.ends_with("error")).filter_map(|name| {
        let kinds: Vec<_> =
            name.strip_prefix(y)?.strip_prefix('_')?.split('_').map(|kind| named(kind, species)).collect();
        Some(Series::line(kinds.join(" and "), series(table, x, name)))
    });
    parts.fold(plot.with(whole), Plot::with)
}

fn with_theory(plot: Plot, table: &Table, x: &str) -> Plot {
    let present = THEORIES.into_iter().filter(|(column, _)| table.columns().iter().any(|name| name == column));
    present.map(|(column, name)| Series::dashed(name, series(table, x, column))).fold(plot, Plot::with)
}

/// A line for each column of a table over time.
fn add_history(page: &mut Page, table: &Table, (title, y): (&str, Axis), species: &[String]) {
    let line = |column: &String| {
        let name = match column.rsplit_once('_') {
            Some((_, kind)) if kind.parse::<u16>().is_ok() => named(kind, species),
            _ if column == table.name => "measured".into(),
            _ => column.replace('_', " "),
        };
        Series::points(name, series(table, "time", column)).joined()
    };
    let columns = table.columns()[1..].iter().filter(|name| THEORIES.iter().all(|(theory, _)| name != theory));
    let plot = columns.map(line).fold(Plot::new(title, Axis::linear("time"), y), Plot::with);
    page.plot(&with_theory(plot, table, "time"), "The mean of each block.");
}

fn add_blocks(page: &mut Page, table: &Table, end: &State) {
    let over_time = |title: &str, y: Axis, column: &str| {
        Plot::new(title, Axis::linear("time"), y)
            .with(Series::points("measured", series(table, "time", column)).joined())
    };
    let mut pressure = over_time("Compressibility factor", Axis::linear("Z = PV / NkT"), "compressibility");
    if let Some(fluid) = Fluid::of(end) {
        let level = table.column("time").into_iter().map(|time| (time, fluid.compressibility()));
        pressure = pressure.with(Series::dashed(fluid.authors(), level));
    }
    page.plot(&pressure, "The blocks whose scatter gives the error bars. A trend asks for a longer `--warmup`.");

    let kt = table.column("temperature");
    let (least, most) = (kt.iter().copied().fold(f64::MAX, f64::min), kt.iter().copied().fold(0.0, f64::max));
    if most > least * (1.0 + 1e-9) {
        let axis = if most > 10.0 * least { Axis::log("kT") } else { Axis::linear("kT") };
        page.plot(
            &with_theory(over_time("Temperature", axis, "temperature"), table, "time"),
            "The mean of each block.",
        );
    }
}

fn add_order(page: &mut Page, table: &Table, column: &str) {
    const BARS: usize = 50;
    let (orders, mut shares) = (table.column(column), [0.0; BARS]);
    for order in &orders {
        shares[((order * BARS as f64) as usize).min(BARS - 1)] += 1.0 / orders.len() as f64;
    }
    let bars = (0..BARS).map(|bar| (bar as f64 / BARS as f64, (bar + 1) as f64 / BARS as f64, shares[bar]));
    let plot = Plot::new("Local bond order", Axis::linear(column), Axis::linear("share of the balls"));
    let perfect = if column == "q6" { "FCC has 0.575, HCP 0.485" } else { "A hexagonal lattice has 1" };
    page.plot(&plot.with(Series::bars("", bars)), &format!("Of each ball in the last state. {perfect}."));
}
