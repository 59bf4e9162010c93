//! Sources and sinks at work. All of it is collective, and every rank keeps the same counts.

use super::fit::{self, AXES, tidy};
use super::newcomers::Newcomers;
use super::obstacles::{self, Site};
use super::{interactions, memory};
use crate::digits::rounded;
use crate::error::refuse;
use crate::physics::vector::{add, square};
use crate::physics::{Ball, BallId, Domain, MAX_BALLS, Random, Stream, Vector, mix};
use crate::scenario::decisions::vector;
use crate::scenario::{PerAxis, Scenario, Source, Species, Start};
use crate::space::pairs::{Pairs, Reach};
use crate::state::{Balls, Scales, State};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::array::from_fn;
use std::collections::VecDeque;

/// The places tried for one ball. If none is free, its source is full until the next stop.
const TRIES: usize = 200;
/// A new ball touches nothing, by this share of the contact distance.
const CLEARANCE: f64 = 1e-6;

/// What has gone through a run's sources and sinks since time 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FlowCounts {
    /// The balls that sources have put into the box.
    pub added: u64,
    /// The balls that sinks have taken.
    pub removed: u64,
    /// The balls that a source's rate called for, and that it had no room for.
    pub blocked: u64,
    /// The balls that sinks have taken, and that a source has yet to find room for.
    pub waiting: u64,
}

/// What sources and sinks remember.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub counts: FlowCounts,
    /// The time up to which the rates have been met.
    pub time: f64,
    /// In the order in which they were taken.
    waiting: VecDeque<Mould>,
}

/// A ball with no place yet.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Mould {
    radius: f64,
    mass: f64,
    species: u16,
    data: u32,
}

/// Where centres may be.
#[derive(Clone, Copy)]
struct Block {
    low: Vector,
    high: Vector,
}

impl Block {
    fn new(low: &Option<PerAxis<f64>>, high: &Option<PerAxis<f64>>, domain: &Domain) -> Block {
        let (low, high) = (vector(low).unwrap_or_default(), vector(high).unwrap_or(domain.size));
        Block { low, high: from_fn(|d| if d < domain.dim { high[d].min(domain.size[d]) } else { 0.0 }) }
    }

    fn holds(&self, x: Vector) -> bool {
        (0..3).all(|d| (self.low[d]..=self.high[d]).contains(&x[d]))
    }

    /// Whether `x` is within `reach` of it along every axis.
    fn is_near(&self, x: Vector, reach: f64, domain: &Domain) -> bool {
        let away = domain.nearest_separation(x, from_fn(|d| 0.5 * (self.low[d] + self.high[d])));
        (0..3).all(|d| away[d].abs() <= 0.5 * (self.high[d] - self.low[d]) + reach)
    }

    /// The part in which a ball of this radius is clear of the walls, if there is one.
    fn room_for(mut self, radius: f64, domain: &Domain) -> Option<Block> {
        for d in (0..3).filter(|&d| domain.is_walled(d)) {
            (self.low[d], self.high[d]) = (self.low[d].max(radius), self.high[d].min(domain.size[d] - radius));
        }
        (0..3).all(|d| self.low[d] <= self.high[d]).then_some(self)
    }

    fn draw(&self, random: &mut Random) -> Vector {
        from_fn(|d| self.low[d] + random.uniform() * (self.high[d] - self.low[d]))
    }

    /// The least along the axes on which a ball can leave it.
    fn thickness(&self, domain: &Domain) -> f64 {
        let sides = (0..domain.dim).map(|d| (self.high[d] - self.low[d], domain.size[d]));
        let whole = domain.size[fit::shortest_axis(domain)];
        sides.filter(|(own, whole)| own < whole).map(|(own, _)| own).reduce(f64::min).unwrap_or(whole)
    }
}

/// The new balls of a source that has a rate.
struct Stock<'a> {
    source: &'a Source,
    laws: &'a Scenario,
    /// Each species that it draws from, with its number and the running total of their weights.
    kinds: Vec<(u16, Species, f64)>,
}

impl<'a> Stock<'a> {
    fn of(source: &'a Source, laws: &'a Scenario, names: &[String]) -> Stock<'a> {
        let stated =
            |name: &String| laws.species.iter().enumerate().find(|(index, kind)| kind.name_at(*index) == *name);
        let is_counted = laws.species.iter().all(|kind| kind.count.is_some());
        let mut total = 0.0;
        let kinds = (0..).zip(names).filter(|(_, name)| source.species.as_ref().is_none_or(|wanted| wanted == *name));
        let kinds = kinds.filter(|(_, name)| stated(name).is_none_or(|(_, kind)| kind.mass != Some(f64::INFINITY)));
        let kinds = kinds.map(|(index, name)| {
            let kind = stated(name).map(|(_, kind)| kind.clone()).unwrap_or_default();
            // A few counted balls among shares are intruders, and no part of the stream.
            let weight = kind.count.map_or(kind.share(), |count| if is_counted { count as f64 } else { 0.0 });
            total += weight;
            (index, kind, total)
        });
        Stock { source, laws, kinds: kinds.collect() }
    }

    fn mean_radius(&self, kind: &Species) -> f64 {
        kind.radius.unwrap_or(self.laws.radius())
    }

    /// No ball is larger, since a spread is cut off at three of its widths.
    fn largest_radius(&self) -> f64 {
        let largest = |kind: &Species| self.mean_radius(kind) * libm::exp(3.0 * kind.polydispersity.unwrap_or(0.0));
        self.source.radius.unwrap_or(self.kinds.iter().map(|(_, kind, _)| largest(kind)).fold(0.0, f64::max))
    }

    /// A function of the id, so a ball that finds no room is offered again, and a crowded source sorts out no size.
    fn mould(&self, id: BallId, domain: &Domain) -> Mould {
        let seed = self.laws.seed();
        let drawn = Random::new(seed, Stream::Species, id, 0).uniform() * self.kinds.last().map_or(0.0, |kind| kind.2);
        let (species, kind, _) = &self.kinds[self.kinds.partition_point(|kind| kind.2 < drawn)];
        let radius = self.source.radius.unwrap_or(kind.spread_radius(self.mean_radius(kind), seed, id));
        let weighed = kind.mass_density.map(|density| density * domain.ball_volume(radius));
        let mass = self.source.mass.or(kind.mass).or(weighed).unwrap_or(self.laws.mass());
        Mould { radius, mass, species: *species, data: 0 }
    }
}

/// The sources and sinks of a resolved scenario with no stages.
pub(crate) struct Flows {
    laws: Scenario,
    /// Found at the first stop.
    site: Option<Site>,
}

impl Flows {
    pub fn of(laws: &Scenario) -> Option<Flows> {
        laws.has_flow().then(|| Flows { laws: Scenario { decision: Vec::new(), ..laws.clone() }, site: None })
    }

    /// Does what is due at `now` to a state whose segments all start then. `next_id` is above the id of every ball that
    /// has been removed. Returns how many balls were added, and then how many each sink took.
    pub fn act(
        &mut self,
        now: f64,
        state: &mut State,
        species: &[String],
        next_id: &mut BallId,
        ledger: &mut Ledger,
    ) -> Result<Vec<u64>> {
        *next_id = state.world.reduce(state.balls.last().map_or(0, |ball| ball.id + 1), BallId::max).max(*next_id);
        *next_id = state.dynamics.fixed_balls().last().map_or(0, |ball| ball.id + 1).max(*next_id);
        self.site = self.site.take().or_else(|| Site::of(&state.dynamics));
        let (domain, taken, mut added) = (state.dynamics.domain, self.drain(state, ledger), 0);
        for source in &self.laws.source {
            let Some(rate) = source.rate else {
                let largest = ledger.waiting.iter().map(|mould| mould.radius).fold(0.0, f64::max);
                let first = *next_id;
                let placed = self
                    .fill(source, largest, state, next_id, &|id| ledger.waiting.get((id - first) as usize).copied())?;
                ledger.waiting.drain(..placed as usize);
                added += placed;
                continue;
            };
            // The half keeps a whole number of balls in a round time clear of rounding.
            let due = (libm::floor(rate * now + 0.5) - libm::floor(rate * ledger.time + 0.5)) as u64;
            let (stock, first) = (Stock::of(source, &self.laws, species), *next_id);
            let offer = |id: BallId| (u64::from(id - first) < due).then(|| stock.mould(id, &domain));
            let placed = self.fill(source, stock.largest_radius(), state, next_id, &offer)?;
            ledger.counts.blocked = ledger.counts.blocked.saturating_add(due - placed);
            added += placed;
        }
        (ledger.time, ledger.counts.waiting) = (now, ledger.waiting.len() as u64);
        ledger.counts.added += added;
        ledger.counts.removed += taken.iter().sum::<u64>();
        Ok([added].into_iter().chain(taken).collect())
    }

    /// Takes out the balls that are in a sink, and counts each for the first that holds it.
    fn drain(&self, state: &mut State, ledger: &mut Ledger) -> Vec<u64> {
        let domain = state.dynamics.domain;
        let sinks: Vec<_> = self.laws.sink.iter().map(|sink| Block::new(&sink.low, &sink.high, &domain)).collect();
        let mut counts = vec![0; sinks.len()];
        let is_taken =
            |ball: &mut Ball| sinks.iter().position(|sink| sink.holds(ball.x)).map(|sink| counts[sink] += 1).is_some();
        let taken: Vec<Ball> = state.balls.extract_if(.., is_taken).collect();
        if self.laws.source.iter().any(|source| source.rate.is_none()) {
            let mut taken = state.world.pool(taken);
            taken.sort_unstable_by_key(|ball| ball.id);
            let mould = |&Ball { radius, mass, species, data, .. }: &Ball| Mould { radius, mass, species, data };
            ledger.waiting.extend(taken.iter().map(mould));
        }
        state.world.sum_each(counts)
    }

    /// Places the balls that `offer` has for each new id, until it has none or one finds no room. Returns their number.
    fn fill(
        &self,
        source: &Source,
        largest: f64,
        state: &mut State,
        next_id: &mut BallId,
        offer: &dyn Fn(BallId) -> Option<Mould>,
    ) -> Result<u64> {
        /// Fewer new balls fit any memory that the run fits.
        const CHECKED: usize = 1 << 20;
        if offer(*next_id).is_none() {
            return Ok(0);
        }
        let (domain, seed, before) = (state.dynamics.domain, state.dynamics.seed, state.count());
        let (block, stretch) = (Block::new(&source.low, &source.high, &domain), 1.0 + CLEARANCE);
        let reach = (largest + fit::largest_radius(state)) * stretch * stretch;
        let near = state
            .world
            .pool(state.balls.iter().filter(|ball| block.is_near(ball.x, reach, &domain)).copied().collect());
        let old = Pairs::new(&domain, near.len(), |index| (near[index].x, near[index].radius));
        let (mut newcomers, mut new) = (Newcomers::new(domain, 2.0 * largest * stretch), Vec::new());
        while let Some(Mould { radius, mass, species, data }) = offer(*next_id) {
            if *next_id >= MAX_BALLS {
                return Err(Error::Failed(format!(
                    "the sources have used up the {MAX_BALLS} ids: go on from a state file without them"
                )));
            }
            if (before + new.len()) % CHECKED == CHECKED - 1 {
                let fits = memory::check(state.world, &self.laws, (before + new.len() + CHECKED) as u64);
                fits.map_err(|error| error.at("the sources fill the memory"))?;
            }
            let is_free = |x: &Vector| {
                !newcomers.touch(*x)
                    && !old.any_around(*x, radius, Reach::contacts(stretch))
                    && state.dynamics.clears_moving_walls(*x, radius * stretch, state.clock)
                    && self.site.as_ref().is_none_or(|site| site.allows(*x, radius * stretch))
            };
            // A ball that is offered again tries other places.
            let mut random = Random::new(seed, Stream::Position, *next_id, mix(0, state.time().to_bits()) as u32);
            let room = block.room_for(radius * stretch, &domain);
            let Some(x) = room.and_then(|room| (0..TRIES).map(|_| room.draw(&mut random)).find(is_free)) else { break };
            let thermal = Random::new(seed, Stream::Velocity, *next_id, 0)
                .maxwell(domain.dim, source.temperature.unwrap_or(0.0) / mass);
            let velocity = add(thermal, vector(&source.velocity).unwrap_or_default());
            newcomers.insert(x);
            new.push(Ball { species, data, ..Ball::new(*next_id, x, velocity, radius, mass) });
            *next_id += 1;
        }
        let placed = new.len() as u64;
        if state.world.is_root() {
            state.balls.append(&mut new);
        }
        Ok(placed)
    }
}

/// Calls `choose`, which chooses defaults from the balls. An empty box has none, so it is lent one from each source.
pub(super) fn with_samples(
    laws: &mut Scenario,
    state: &mut State,
    choose: impl FnOnce(&mut Scenario, &mut State) -> Result<()>,
) -> Result<()> {
    if laws.source.is_empty() || state.count() > 0 {
        return choose(laws, state);
    }
    let names: Vec<_> = (0..laws.species.len().max(1))
        .map(|index| laws.species.get(index).cloned().unwrap_or_default().name_at(index))
        .collect();
    let domain = state.dynamics.domain;
    for (id, source) in (0..).zip(&laws.source).filter(|_| state.world.is_root()) {
        let Mould { radius, mass, .. } =
            Stock::of(&Source { species: None, ..source.clone() }, laws, &names).mould(id, &domain);
        let heat = domain.dim as f64 * source.temperature.or(laws.temperature).unwrap_or(0.0) / mass;
        let speed = (square(vector(&source.velocity).unwrap_or_default()) + heat).sqrt();
        state.balls.push(Ball::new(id, [0.0; 3], [speed, 0.0, 0.0], radius, mass));
    }
    let chosen = choose(laws, state);
    state.balls.clear();
    chosen
}

/// Writes the defaults of the sources and sinks into `laws`. `start` is the kT of the state.
pub(super) fn impose(laws: &mut Scenario, state: &State, start: f64) {
    if !laws.has_flow() {
        return;
    }
    let (domain, scales) = (&state.dynamics.domain, Scales::of(state));
    let lightest = state.range(|ball| ball.mass).0;
    let mut squared_speed = scales.speed * scales.speed;
    for source in &mut laws.source {
        let heat = domain.dim as f64 * *source.temperature.get_or_insert(start) / source.mass.unwrap_or(lightest);
        squared_speed = squared_speed.max(square(vector(&source.velocity).unwrap_or_default()) + heat);
    }
    let speed = (squared_speed + 2.0 * laws.pull() * domain.size[domain.dim - 1]).sqrt();
    let sinks = laws.sink.iter().map(|sink| Block::new(&sink.low, &sink.high, domain).thickness(domain));
    // Balls stick out of a source.
    let sources =
        laws.source.iter().map(|it| Block::new(&it.low, &it.high, domain).thickness(domain) + 2.0 * scales.radius);
    let every = 0.5 * sinks.chain(sources).fold(f64::INFINITY, f64::min) / speed;
    laws.flow.every.get_or_insert(if every.is_normal() && every > 0.0 { tidy(every) } else { 1.0 });
}

/// Checks the sources and sinks of resolved `laws`, which hold for `duration`, against the box and the species.
pub(super) fn check(laws: &Scenario, state: &State, species: &[String], duration: f64) -> Result<()> {
    let domain = &state.dynamics.domain;
    if laws.has_flow() {
        crate::keys::check_interval("flow.every", laws.flow.every, duration)?;
    }
    if !laws.sink.is_empty() && state.dynamics.interactions.iter().any(|all| !all.bonds.is_empty()) {
        refuse!("a «sink» takes single balls, and would tear molecules apart: leave out the sink or the bonds");
    }
    let sinks = laws.sink.iter().enumerate();
    let sinks = sinks.map(|(index, sink)| checked_block(&format!("sink.{index}"), &sink.low, &sink.high, domain));
    let sinks = sinks.collect::<Result<Vec<_>>>()?;
    let smallest = state.range(|ball| ball.radius).0;
    if let Some(index) = sinks.iter().position(|sink| smallest.is_finite() && sink.room_for(smallest, domain).is_none())
    {
        refuse!("no centre can reach «sink.{index}», which lies within a radius of a wall: make it thicker");
    }
    let undrained = laws.flow.every.filter(|_| !sinks.is_empty()).map_or(duration, |every| every.min(duration));
    let site = (!laws.source.is_empty()).then(|| Site::of(&state.dynamics)).flatten();
    for (index, source) in laws.source.iter().enumerate() {
        let key = format!("source.{index}");
        let block = checked_block(&key, &source.low, &source.high, domain)?;
        check_count(&format!("{key}.velocity"), &source.velocity, domain)?;
        let meets = |sink: &Block| (0..domain.dim).all(|d| sink.low[d] < block.high[d] && block.low[d] < sink.high[d]);
        if let Some(sink) = sinks.iter().position(meets) {
            refuse!("«{key}» overlaps «sink.{sink}», which would take its balls at once: move them apart");
        }
        let radius = match source.rate {
            Some(rate) => check_stock(&key, &Stock::of(source, laws, species), state, rate * undrained)?,
            None => fit::largest_radius(state),
        };
        interactions::check_newcomer(&key, radius, &state.dynamics)?;
        let (room, mut random) =
            (block.room_for(radius * (1.0 + CLEARANCE), domain), Random::new(0, Stream::Position, 0, 0));
        let is_open = |room: Block| {
            site.as_ref().is_none_or(|site| (0..20 * TRIES).any(|_| site.allows(room.draw(&mut random), radius)))
        };
        if !room.is_some_and(is_open) {
            refuse!(
                "«{key}» has no place for a ball of radius {} that is clear of walls and obstacles: move or enlarge it",
                rounded(radius)
            );
        }
    }
    Ok(())
}

/// Returns the largest radius. `wanted` balls may be added before any is taken.
fn check_stock(key: &str, stock: &Stock, state: &State, wanted: f64) -> Result<f64> {
    let (Stock { source, laws, .. }, domain) = (stock, &state.dynamics.domain);
    if stock.kinds.is_empty() {
        refuse!(
            "«{key}.species» is `{}`, which is fixed or absent: name a moving species of the run",
            source.species.as_deref().unwrap_or("")
        );
    }
    let is_scaled = laws.lengths.is_some()
        && (laws.start == Some(Start::Jammed)
            || (laws.density.is_some() && laws.stated_count().is_some() && !laws.states_radius()));
    if (laws.input.is_some() || is_scaled)
        && (source.radius.is_none() || (laws.input.is_some() && source.mass.is_none()))
    {
        refuse!("the scenario's keys do not tell what balls «{key}» adds: give «{key}.radius» and «{key}.mass»");
    }
    let (largest, Mould { radius, mass, .. }) = (stock.largest_radius(), stock.mould(0, domain));
    let balls = [largest, radius].map(|radius| Ball::new(0, [0.0; 3], [0.0; 3], radius, mass));
    let fits = fit::check_width(domain, &balls[..], false).and(fit::check_magnitudes(domain, &balls));
    let fits = fits.and(obstacles::check_radius(domain, state.dynamics.obstacles.as_ref(), radius));
    fits.map_err(|error| error.at(format!("the balls of `{key}` do not suit the box")).about(format!("{key}.radius")))?;
    let most = state.count() as f64 + wanted.min(domain.volume() / domain.ball_volume(radius));
    let fits = memory::check(state.world, laws, most as u64);
    fits.map_err(|error| error.at(format!("`{key}.rate` fills the memory")).about(format!("{key}.rate")))?;
    Ok(largest)
}

fn check_count(key: &str, values: &Option<PerAxis<f64>>, domain: &Domain) -> Result<()> {
    match values.as_ref().map(|values| values.0.len()).filter(|&count| count != domain.dim) {
        Some(count) => refuse!("«{key}» has {count} values: give one for each of the {} dimensions", domain.dim),
        None => Ok(()),
    }
}

fn checked_block(key: &str, low: &Option<PerAxis<f64>>, high: &Option<PerAxis<f64>>, domain: &Domain) -> Result<Block> {
    check_count(&format!("{key}.low"), low, domain)?;
    check_count(&format!("{key}.high"), high, domain)?;
    let block = Block::new(low, high, domain);
    match (0..domain.dim).find(|&d| block.low[d] >= block.high[d]) {
        Some(axis) => refuse!(
            "«{key}» holds no part of the box of {} along {}: put «{key}.low» inside the box, and below «{key}.high»",
            fit::sides(domain),
            AXES[axis]
        ),
        None => Ok(block),
    }
}
