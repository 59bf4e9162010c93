//! Moving walls: their motions, and whether the box and the balls have room for them.

use super::fit::{self, AXES};
use crate::Result;
use crate::digits::{exact, rounded};
use crate::error::refuse;
use crate::physics::{Dynamics, Wall, WallMotion};
use crate::scenario::{MovingWall, MovingWalls, Scenario};
use crate::state::{Balls, State};

/// The least amplitude, as a share of the box. It bounds the cycles between two moves of the clock's origin.
const LEAST_AMPLITUDE: f64 = 1e-9;
/// A ball may start this share of the box behind a wall, which covers a state file in single precision.
const OVERLAP: f64 = 1e-7;

/// Whether a wall passes on momentum along itself, so that its sliding can shear the balls.
fn grips(scenario: &Scenario, wall: Wall) -> bool {
    let is_thermal =
        |keys: &Scenario| keys.wall_temperature.by_wall()[wall.index()].1.or(keys.wall_temperature.all).is_some();
    scenario.wall_roughness().is_some() || scenario.ever(is_thermal)
}

/// Sets the motions, after the other laws of the walls.
pub(super) fn set(scenario: &Scenario, dynamics: &mut Dynamics) -> Result<()> {
    for (index, key, given) in scenario.wall.given() {
        let wall = Wall(index as u8);
        let motion = motion(dynamics, wall, &key, given)?;
        if motion.slide != [0.0; 3] && !grips(scenario, wall) {
            let name = key.trim_start_matches("wall.");
            refuse!(
                "«{key}.slide» would do nothing, since a smooth wall has no grip: give «wall_friction» or «wall_temperature.{name}»"
            );
        }
        if motion != WallMotion::default() {
            dynamics.moving_walls.get_or_insert_default()[index] = Some(motion);
        }
    }
    Ok(())
}

fn motion(dynamics: &Dynamics, wall: Wall, key: &str, given: &MovingWall) -> Result<WallMotion> {
    let (domain, axis) = (&dynamics.domain, wall.axis());
    if !domain.is_walled(axis) {
        refuse!("«{key}» is given, but the box has no such wall: change «boundary» or «dim»");
    }
    if !given.slide.is_empty() && (given.slide.len() != domain.dim || given.slide[axis] != 0.0) {
        refuse!(
            "«{key}.slide» is a velocity within the wall's plane: give {} values, with 0 along {}",
            domain.dim,
            AXES[axis]
        );
    }
    let least = LEAST_AMPLITUDE * domain.size[..domain.dim].iter().copied().fold(0.0, f64::max);
    if given.amplitude.is_some_and(|amplitude| amplitude < least) {
        refuse!("«{key}.amplitude» would be lost in rounding: give {} or more", rounded(1.001 * least));
    }
    let travel = given.travel.unwrap_or(0.0);
    let speed = given.speed.filter(|_| travel != 0.0).map(|speed| speed.copysign(travel));
    Ok(WallMotion {
        rest: given.offset() + travel,
        speed: speed.unwrap_or(0.0),
        until: speed.map_or(0.0, |speed| travel / speed),
        amplitude: given.amplitude.unwrap_or(0.0),
        frequency: given.frequency.unwrap_or(0.0),
        phase: 0.0,
        slide: std::array::from_fn(|d| given.slide.get(d).copied().unwrap_or(0.0)),
    })
}

/// Refuses walls that would come so far in that no arrangement of the balls could fit. Balls that jam sooner are noticed
/// by the run.
pub(super) fn check_room(dynamics: &Dynamics, balls: &(impl Balls + ?Sized)) -> Result<()> {
    let intruders = || dynamics.wall_motions().filter(|(_, motion)| motion.deepest(0.0) > 0.0);
    let Some(keys) =
        intruders().map(|(wall, _)| format!("«{}»", MovingWalls::key(wall.index()))).reduce(|a, b| a + " and " + &b)
    else {
        return Ok(());
    };
    let remedy = "shorten the `travel` or the `amplitude`, or give a larger «box» or fewer «balls»";
    let (room, diameter) = (dynamics.between_walls(|motion| motion.deepest(0.0)), 2.0 * fit::largest_radius(balls));
    if let Some(axis) = intruders().map(|(wall, _)| wall.axis()).find(|&axis| room.size[axis] <= diameter) {
        refuse!(
            "{keys} would crush the balls: of the box's {} along {} only {} would be left, and a ball is {} wide: {remedy}",
            rounded(dynamics.domain.size[axis]),
            AXES[axis],
            rounded(room.size[axis].max(0.0)),
            rounded(diameter)
        );
    }
    let free = dynamics.free_volume() - (dynamics.domain.volume() - room.volume());
    let packing = fit::packing(&room, balls) * room.volume() / free.max(0.0);
    let most = if fit::are_equal(balls) { fit::close_packing(room.dim) } else { 1.0 };
    if packing >= most {
        refuse!(
            "{keys} would crush the balls, to packing fraction {}, and they pack no closer than {}: {remedy}",
            rounded(packing),
            rounded(most)
        );
    }
    Ok(())
}

/// Refuses a first state that has a ball behind a wall, or an obstacle in a wall's way, or too little room.
pub(super) fn check_start(state: &State) -> Result<()> {
    let (dynamics, domain) = (&state.dynamics, &state.dynamics.domain);
    for (wall, motion) in dynamics.wall_motions().filter(|(_, motion)| motion.deepest(0.0) > 0.0) {
        let (key, axis, offset) = (MovingWalls::key(wall.index()), wall.axis(), motion.at(0.0).0);
        let place = |offset: f64| if wall.outward() > 0.0 { domain.size[axis] - offset } else { offset };
        let lowest = state.range(|ball| domain.height_above(wall, ball.x) - ball.radius).0;
        if lowest < offset - OVERLAP * domain.size[axis] {
            refuse!(
                "«{key}.offset» puts the wall at {} = {}, and some balls start behind it: give a [region] that ends \
                 there, or a state file whose balls are clear of it",
                AXES[axis],
                exact(place(offset))
            );
        }
        let in_the_way = dynamics.obstacles.iter().map(|all| &all.surfaces).any(|surfaces| {
            surfaces.inside.contains(&true)
                || surfaces.bounds.iter().any(|&corner| domain.height_above(wall, corner) < motion.deepest(0.0))
        });
        if in_the_way {
            refuse!(
                "«{key}» comes in as far as {} = {}, and would crush balls against an obstacle or a fixed ball: keep those \
                 beyond that, and the balls outside any mesh",
                AXES[axis],
                rounded(place(motion.deepest(0.0)))
            );
        }
    }
    check_room(dynamics, state)
}
