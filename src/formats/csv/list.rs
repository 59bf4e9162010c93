//! Lists with no header, whose columns are told from their numbers if those leave no doubt.

use crate::formats::fault::{Fault, Parsed};
use crate::formats::text::{Fields, number};

/// The rows that are looked at.
pub const SAMPLE: usize = 2000;
/// Soft spheres seldom come closer than this share of their contact distance. Diameters taken for radii come to a half.
const DEEP: f64 = 0.75;
/// Balls nearly touch between these shares of it. Diameters taken for radii are as likely to come closer.
const NEAR: [f64; 2] = [0.9, 1.25];
/// The pairs that must nearly touch, unless the list is short.
const ENOUGH: usize = 10;

/// The titles of a list that begins with these rows, of which there is at least one.
pub fn infer(rows: &[Fields]) -> Parsed<&'static str> {
    let width = rows[0].len();
    let doubt = |cause: &str| {
        let example = match width {
            1 => "diameter",
            2 => "x,y",
            3 => "x,y,z",
            4 => "x,y,z,radius",
            5 => "id,x,y,z,radius",
            _ => "x,y,z,radius,_,...",
        };
        Err(Fault::new(format!(
            "the table has no header, and {cause}; name its columns with an option such as «columns={example}»"
        )))
    };
    if !matches!(width, 4 | 5) {
        return doubt(&format!("rows of {width} can mean several things"));
    }
    // A damaged row is for the reader to refuse, with its line.
    let parsed = |row: &Fields| row.iter().map(|field| number(field).ok()).collect::<Option<Vec<f64>>>();
    let values: Vec<Vec<f64>> = rows.iter().filter(|row| row.len() == width).filter_map(parsed).collect();
    if values.is_empty() {
        return doubt("not all of its fields are numbers");
    }
    let is_whole = |at: usize| rows.iter().filter_map(|row| row.get(at)).all(|field| field.parse::<i64>().is_ok());
    let is_label = |at: usize| values.iter().all(|row| row[at].fract() == 0.0);
    let (titles, x) = match width {
        4 => ("x y z radius", 0),
        // YADE's SpherePack ends a row with the ball's clump, which is -1 for none.
        _ if values.iter().all(|row| row[4] == -1.0) => ("x y z radius _", 0),
        _ => ("id x y z radius", 1),
    };
    let mut firsts: Vec<f64> = values.iter().map(|row| row[0]).collect();
    let counts_up = firsts.len() > 1 && firsts[0] <= 1.0 && firsts.is_sorted_by(|a, b| a + 1.0 == *b);
    firsts.sort_by(f64::total_cmp);
    let are_ids = firsts.iter().all(|id| id.fract() == 0.0 && *id >= 0.0) && firsts.is_sorted_by(|a, b| a < b);
    let balls: Vec<&[f64]> = values.iter().map(|row| &row[x..x + 4]).collect();
    let [deep, close, touching, near] = pairs_within(&balls, [DEEP, NEAR[0], 1.0, NEAR[1]]);
    let is_packed = near >= (balls.len() / 2).clamp(1, ENOUGH) && near > ENOUGH * close;
    if rows[0].iter().enumerate().all(|(at, field)| field.parse() == Ok(at)) {
        doubt("its first row may only number the columns")
    } else if x == 1 && !are_ids {
        doubt("its first column holds no ids")
    } else if (is_label(x) && !is_label(x + 1) && !is_label(x + 2) && rows.len() > 1)
        || (x == 0 && are_ids && counts_up)
    {
        doubt(&format!("column {} may hold x, or ids or types", x + 1))
    } else if is_whole(x + 3) || balls.iter().any(|ball| ball[3] <= 0.0) {
        doubt(&format!("column {} does not look like radii", x + 4))
    } else if 10 * deep > touching {
        doubt(&format!("the balls would overlap deeply if column {} held radii (does it hold diameters?)", x + 4))
    } else if !is_packed && !titles.ends_with('_') && values.len() == rows.len() {
        doubt(&format!("too few balls nearly touch to show whether column {} holds radii or diameters", x + 4))
    } else {
        Ok(titles)
    }
}

/// How many pairs are closer than each of these shares of their contact distance.
fn pairs_within(balls: &[&[f64]], shares: [f64; 4]) -> [usize; 4] {
    let mut counts = [0; 4];
    for (index, a) in balls.iter().enumerate() {
        for b in &balls[..index] {
            let square: f64 = (0..3).map(|axis| (a[axis] - b[axis]) * (a[axis] - b[axis])).sum();
            let contact = (a[3] + b[3]) * (a[3] + b[3]);
            for (count, share) in counts.iter_mut().zip(shares) {
                *count += usize::from(square < share * share * contact);
            }
        }
    }
    counts
}
