//! The filter over the cells around one ball.

use super::lanes::{Block, GHOST, Lane, MORE, VACANT};
use super::{Cells, Level, Seat};
use crate::balls::sector::isa::{Isa, apart};
use crate::balls::sector::search::filter::{Bound, Least, MOST_LANES, Quadratic, each_finite, mul_add, numbers};
use crate::balls::sector::search::gauge::{Allowance, Blur};
use crate::balls::sector::search::{Scan, Subject, Suspect};
use crate::physics::Vector;
use crate::physics::vector::{add, add_scaled, scale, sub};
use crate::space::{Around, Extent, LANES};

/// A block to scan, and where the ball is from the corner of its cell.
#[derive(Clone, Copy, Debug, Default)]
pub struct Probe {
    block: u32,
    x: [f32; 3],
}

/// The ball that is predicted, in the lanes' units.
#[derive(Clone, Copy, Debug)]
struct Query {
    /// Its velocity at the epoch, and the time since.
    v: [f32; 3],
    age: f32,
    /// Its radius includes the other's, unless the lanes hold radii.
    allowance: Allowance,
    lane: Lane,
    /// `GHOST` for a ghost, else 0.
    shunned: u32,
}

impl<const HISTORY: bool> Cells<HISTORY> {
    #[inline(always)]
    pub(super) fn likeliest<I: Isa>(&mut self, isa: I, who: &Subject) -> Scan {
        let (seat, level, x) = self.locate(who);
        let mut scan = Scan { candidate: 0, bounds: [f64::INFINITY; 2], exit: f64::INFINITY };
        let mut went_around = false;
        if level.roomy {
            let around = level.view.around(seat.cell, x);
            let (cells, found) = if level.view.is_flat() {
                (4, self.scan_around::<I, 4>(isa, who, (seat, level), &around, x))
            } else {
                (8, self.scan_around::<I, 8>(isa, who, (seat, level), &around, x))
            };
            if let Some((candidate, [first, second])) = found {
                let bounds = [self.gauge.time_of(who.time, first), self.gauge.time_of(who.time, second)];
                scan = Scan {
                    candidate,
                    bounds,
                    exit: around.valid.exit(x, who.v, self.acceleration, self.grid.overshoot),
                };
                self.effort.lanes += (cells * LANES) as u64;
                went_around = true;
            }
        }
        self.went_around = went_around;
        if went_around && self.levels.len() == 1 { scan } else { apart!(isa, self.scan_widely(isa, who, scan)) }
    }

    /// The likeliest ball of a square or a cube of cells, and the least two bounds, unless a cell overflows.
    ///
    /// All blocks go through each step together: one block's chain of steps is too long for the processor to overlap.
    #[inline(always)]
    fn scan_around<I: Isa, const CELLS: usize>(
        &self,
        isa: I,
        who: &Subject,
        (seat, level): (Seat, &Level),
        around: &Around,
        x: Vector,
    ) -> Option<(u32, [Bound; 2])> {
        let heads = &self.lanes.heads[level.first_place..];
        let mut blocks = [&self.lanes.blocks[0]; CELLS];
        for (block, &place) in blocks.iter_mut().zip(&around.places) {
            // A link with `MORE` set is out of range.
            *block = self.lanes.blocks.get(heads[place as usize] as usize)?;
        }
        let (x, per_length) = (add(x, self.lift(who)), self.gauge.units.per_length);
        let x = [self.in_lanes(x, per_length), self.in_lanes(sub(x, around.step), per_length)];
        let query = self.query(level, seat, who);
        let least = if self.lanes.mixed || (HISTORY && who.is_ghost) {
            least_around::<I, true, HISTORY, CELLS>(isa, blocks, x, &query)
        } else {
            least_around::<I, false, false, CELLS>(isa, blocks, x, &query)
        };
        Some((blocks[least[0].lane() / LANES % CELLS].occupant(least[0].lane() % LANES), least))
    }

    /// Adds to a scan every level that it has not covered.
    #[inline(always)]
    fn scan_widely<I: Isa>(&mut self, isa: I, who: &Subject, mut scan: Scan) -> Scan {
        let covered = self.went_around.then_some(self.seats[who.slot as usize].level);
        let exit = self.each_level(
            who,
            covered,
            #[inline(always)]
            |cells, query| {
                for probes in cells.probes.chunks(MOST_LANES / LANES) {
                    let ([likeliest, next], held) = (cells.least_of(isa, probes, query), scan.bounds);
                    let [first, second] = [likeliest, next].map(|bound| cells.gauge.time_of(who.time, bound));
                    if first < held[0] {
                        let block = &cells.lanes.blocks[probes[likeliest.lane() / LANES].block as usize];
                        (scan.candidate, scan.bounds) =
                            (block.occupant(likeliest.lane() % LANES), [first, second.min(held[0])]);
                    } else {
                        scan.bounds[1] = first.min(held[1]);
                    }
                }
            },
        );
        Scan { exit: scan.exit.min(exit), ..scan }
    }

    #[inline(always)]
    fn least_of<I: Isa>(&self, isa: I, probes: &[Probe], query: &Query) -> [Bound; 2] {
        let mut least = Least::new(isa);
        // The usual case has a loop of its own.
        if self.held == [1.0; 3] && !(HISTORY && query.shunned != 0) {
            for (row, probe) in probes.iter().enumerate() {
                let block = &self.lanes.blocks[probe.block as usize];
                for part in 0..LANES / I::WIDTH {
                    let quadratic = quadratic::<I, true>(isa, block, part, probe.x, query);
                    least.add(quadratic.bounds(numbers(isa, row * LANES + part * I::WIDTH)));
                }
            }
        } else {
            for (row, probe) in probes.iter().enumerate() {
                for part in 0..LANES / I::WIDTH {
                    least.add(self.bounds(isa, probe, part, row, query));
                }
            }
        }
        least.two()
    }

    #[inline(always)]
    pub(super) fn all_likely<I: Isa>(&mut self, isa: I, who: &Subject, suspects: &mut Vec<Suspect>) -> f64 {
        self.went_around = false;
        self.each_level(
            who,
            None,
            #[inline(always)]
            |cells, query| {
                for probe in &cells.probes {
                    for part in 0..LANES / I::WIDTH {
                        each_finite(isa, cells.bounds(isa, probe, part, 0, query), |bound| {
                            let slot = cells.lanes.blocks[probe.block as usize].occupant(bound.lane() % LANES);
                            suspects.push((cells.gauge.time_of(who.time, bound), slot));
                        });
                    }
                }
            },
        )
    }

    /// Calls `scan` with `probes` filled for each level that is not `covered`, and with the ball's own lane vacant.
    /// Returns the wait until the ball leaves its room.
    #[inline(always)]
    fn each_level(&mut self, who: &Subject, covered: Option<u8>, mut scan: impl FnMut(&Self, &Query)) -> f64 {
        let (seat, (x, exit, travel)) = (self.seats[who.slot as usize], self.course(who));
        let (hidden, mut room) = (self.lanes.swap_x(seat.lane, VACANT), Extent::EVERYWHERE);
        for level in (0..self.levels.len()).filter(|&level| Some(level as u8) != covered) {
            room = room.narrowed(&self.gather(who, level, x, travel));
            scan(self, &self.query(&self.levels[level], seat, who));
        }
        self.lanes.swap_x(seat.lane, hidden);
        exit.min(room.exit(x, who.v, self.acceleration, self.grid.overshoot))
    }

    /// What takes the fall since the epoch out of a position. Lanes leave it out, since it is the same for all.
    #[inline(always)]
    fn lift(&self, who: &Subject) -> Vector {
        let age = who.time - self.gauge.units.epoch;
        scale(self.acceleration, -0.5 * age * age)
    }

    /// Lists in `probes` the blocks of a level for the ball at `x` to scan, and says where it may go before it needs others.
    #[inline(always)]
    fn gather(&mut self, who: &Subject, level: usize, x: Vector, travel: Vector) -> Extent {
        let class = &self.levels[level];
        let region = class.view.region(x, who.radius * self.swelling, travel);
        let x = self.in_lanes(sub(add(x, self.lift(who)), region.corner), self.gauge.units.per_length);
        let (heads, links, probes) = (&self.lanes.heads[class.first_place..], &self.lanes.links[..], &mut self.probes);
        probes.clear();
        region.each_cell(x, class.width, |place, x| {
            let mut link = heads[place];
            while link != 0 {
                probes.push(Probe { block: link & !MORE, x });
                link = if link & MORE == 0 { 0 } else { links[(link & !MORE) as usize] };
            }
        });
        if self.levels.len() > 1 {
            self.probes.iter().for_each(|probe| self.prefetch_block(probe.block));
        }
        self.effort.lanes += (self.probes.len() * LANES) as u64;
        region.valid
    }

    #[inline(always)]
    fn query(&self, level: &Level, seat: Seat, who: &Subject) -> Query {
        let (units, mut blur) = (&self.gauge.units, level.blur);
        if HISTORY && who.time < who.clock {
            // Traced back to the subject's time, a lane's ball may be far outside the region.
            blur.margin += Blur::new(2.0 * self.gauge.fastest * (who.clock - who.time), 0.0, level.smallest).margin;
        }
        let (age, mut allowance) =
            (who.time - units.epoch, self.gauge.allowance(&blur, who.radius, level.radius, who.time));
        if !self.lanes.mixed {
            allowance.radius += (level.radius * units.per_length) as f32 * allowance.swelling;
        }
        Query {
            v: self.in_lanes(add_scaled(who.v, self.acceleration, -age), units.per_speed),
            age: self.gauge.age(who.time),
            allowance,
            lane: seat.lane,
            shunned: if who.is_ghost { GHOST } else { 0 },
        }
    }

    /// One vector of a probe's block, numbered as the block `row` of its scan.
    #[inline(always)]
    fn bounds<I: Isa>(&self, isa: I, probe: &Probe, part: usize, row: usize, query: &Query) -> I::u32s {
        let block = &self.lanes.blocks[probe.block as usize];
        let mut quadratic = quadratic::<I, true>(isa, block, part, probe.x, query);
        if self.held != [1.0; 3] || self.gauge.is_ranged {
            quadratic = quadratic.closing_if_within();
        }
        quadratic.bounds(counted::<I, HISTORY>(isa, (block, row, part), query, None))
    }
}

/// The ball's own cell is first. Along each axis the ball is at `x[0]` from its corner, and at `x[1]` from the other's.
#[inline(always)]
fn least_around<I: Isa, const MIXED: bool, const GHOSTS: bool, const CELLS: usize>(
    isa: I,
    blocks: [&Block; CELLS],
    x: [[f32; 3]; 2],
    query: &Query,
) -> [Bound; 2] {
    let mut least = Least::new(isa);
    for part in 0..LANES / I::WIDTH {
        let mut quadratics = [quadratic::<I, MIXED>(isa, blocks[0], part, x[0], query); CELLS];
        for (row, slot) in quadratics.iter_mut().enumerate().skip(1) {
            let x = [x[row & 1][0], x[row >> 1 & 1][1], x[row >> 2][2]];
            *slot = quadratic::<I, MIXED>(isa, blocks[row], part, x, query);
        }
        for (row, quadratic) in quadratics.iter().enumerate() {
            let own = (row == 0).then_some(query.lane % LANES as u32);
            least.add(quadratic.bounds(counted::<I, GHOSTS>(isa, (blocks[row], row, part), query, own)));
        }
    }
    least.two()
}

/// For one vector's worth of a block.
#[inline(always)]
fn quadratic<I: Isa, const MIXED: bool>(
    isa: I,
    block: &Block,
    part: usize,
    x: [f32; 3],
    query: &Query,
) -> Quadratic<I> {
    let Allowance { radius, swelling, closing } = query.allowance;
    let mut distance = isa.splat_f32s(radius);
    if MIXED {
        distance = mul_add(isa, I::as_simd_f32s(&block.radius).0[part], isa.splat_f32s(swelling), distance);
    }
    let (mut r, mut u) = ([distance; 3], [distance; 3]);
    for d in 0..3 {
        let (at_epoch, v) = (I::as_simd_f32s(&block.x[d]).0[part], I::as_simd_f32s(&block.v[d]).0[part]);
        r[d] = isa.sub_f32s(mul_add(isa, v, isa.splat_f32s(query.age), at_epoch), isa.splat_f32s(x[d]));
        u[d] = isa.sub_f32s(v, isa.splat_f32s(query.v[d]));
    }
    Quadratic::new::<3>(isa, [r, u], distance, closing)
}

/// The numbers of a vector's lanes, with the ball's `own` and those that it shuns left out.
#[inline(always)]
fn counted<I: Isa, const GHOSTS: bool>(
    isa: I,
    (block, row, part): (&Block, usize, usize),
    query: &Query,
    own: Option<u32>,
) -> I::u32s {
    let mut counted = numbers(isa, row * LANES + part * I::WIDTH);
    if GHOSTS {
        counted =
            isa.or_u32s(counted, isa.and_u32s(I::as_simd_u32s(&block.slot).0[part], isa.splat_u32s(query.shunned)));
    }
    if let Some(own) = own {
        let is_own = isa.equal_u32s(numbers(isa, part * I::WIDTH), isa.splat_u32s(own));
        counted = isa.select_u32s(is_own, isa.splat_u32s(u32::MAX), counted);
    }
    counted
}
