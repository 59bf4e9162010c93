//! The measurements that are means over snapshots, taken at equal intervals after the warm-up.

use super::blocks::Blocks;
use super::bonds::Bonding;
use super::census::Census;
use super::clock::{Clock, Tempo};
use super::contact::Contact;
use super::crystal::crystalline_fraction;
use super::insertion::Insertion;
use super::profile::Profile;
use super::rdf::Rdf;
use super::series::{ENOUGH_BLOCKS, longest_transient};
use super::speeds::Speeds;
use super::structure::Structure;
use super::table::Table;
use super::{Findings, Quantity, Settings, order};
use crate::Result;
use crate::state::{Balls, State};
use serde::{Deserialize, Serialize};

/// The most mean free times between samples, unless the settings say otherwise. Closer samples add little that is new.
const INTERVAL: f64 = 8.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    pub clock: Clock,
    speeds: Option<Speeds>,
    rdf: Option<(Rdf, Contact)>,
    structure: Option<Structure>,
    /// Global and local.
    order: Option<Blocks>,
    pub profile: Option<Profile>,
    #[serde(default)]
    bonding: Bonding,
    #[serde(default)]
    crystalline: Option<Blocks>,
    #[serde(default)]
    insertion: Option<Insertion>,
}

impl Samples {
    /// `None` if the settings want no such measurement.
    pub fn new(settings: &Settings, start: f64, tempo: Tempo, first: &State) -> Result<Option<Samples>> {
        let wanted = [
            Quantity::Speeds,
            Quantity::Rdf,
            Quantity::Sk,
            Quantity::Order,
            Quantity::Profile,
            Quantity::CrystallineFraction,
            Quantity::ChemicalPotential,
        ]
        .map(|quantity| settings.wants(quantity));
        if !wanted.contains(&true) {
            return Ok(None);
        }
        let ([speeds, rdf, structure, order, profile, crystalline, insertion], census) = (wanted, &Census::of(first));
        Ok(Some(Samples {
            clock: tempo.clock(start, settings.every, INTERVAL),
            speeds: speeds.then(|| Speeds::new(settings)),
            rdf: rdf.then(|| Rdf::new(settings, first, census)).transpose()?.map(|rdf| (rdf, Contact::new())),
            structure: structure.then(|| Structure::new(settings, first, census)).transpose()?,
            order: order.then(|| Blocks::new(3)),
            profile: profile.then(|| Profile::new(settings, first, census)),
            bonding: Bonding::new(settings, first),
            crystalline: crystalline.then(|| Blocks::new(2)),
            insertion: insertion.then(|| Insertion::new(settings, first, census)),
        }))
    }

    pub fn tick(&mut self, state: &State) {
        let steps = self.clock.tick();
        if state.count() == 0 {
            return;
        }
        self.speeds.iter_mut().for_each(|speeds| speeds.sample(state, steps));
        if let Some((rdf, contact)) = &mut self.rdf {
            rdf.sample(state, steps);
            contact.sample(state, steps);
        }
        self.structure.iter_mut().for_each(|structure| structure.sample(state, steps));
        self.profile.iter_mut().for_each(|profile| profile.sample(state, steps));
        if let Some(blocks) = &mut self.order
            && let Some(order) = order::bond_order(state, self.bonding, usize::MAX)
        {
            blocks.sample(steps, order);
        }
        if let Some(blocks) = &mut self.crystalline
            && let Some(share) = crystalline_fraction(state, self.bonding)
        {
            blocks.sample(steps, [share]);
        }
        self.insertion.iter_mut().for_each(|insertion| insertion.sample(state, self.clock.ticks, steps));
    }

    /// The time by which the bond order and the crystalline fraction have become steady, if they are measured and ever do.
    pub fn settled_at(&self) -> f64 {
        let means = self.order.iter().flat_map(|blocks| [1, 2].map(|column| blocks.mean(|row| row[column])));
        let crystalline = self.crystalline.iter().map(|blocks| blocks.mean(|row| row[1]));
        self.clock.start + self.clock.step * longest_transient(means.chain(crystalline))
    }

    /// The tables that follow a mean through the whole run. Nothing may have been discarded.
    pub fn histories(&self, end: &State) -> impl Iterator<Item = Table> {
        const NAME: &str = "crystalline_fraction";
        let table = |blocks| Table::over_time(NAME, &[NAME], &self.clock, blocks, |row| vec![row[1] / row[0]]);
        let insertion = self.insertion.as_ref().map(|insertion| insertion.table(&self.clock, end));
        self.crystalline.as_ref().map(table).into_iter().chain(insertion)
    }

    /// Leaves out the blocks that have a sample at `time` or before.
    pub fn discard(&mut self, time: f64) {
        let steps = ((time - self.clock.start) / self.clock.step).floor();
        let (rdf, contact) = self.rdf.as_mut().map(|(rdf, contact)| (&mut rdf.blocks, &mut contact.0)).unzip();
        let (speeds, structure) =
            (self.speeds.as_mut().map(|it| &mut it.blocks), self.structure.as_mut().map(|it| &mut it.blocks));
        let all =
            [speeds, rdf, contact, structure, self.order.as_mut(), self.profile.as_mut().map(|it| &mut it.blocks)];
        let more = [self.crystalline.as_mut(), self.insertion.as_mut().map(|it| &mut it.blocks)];
        all.into_iter().chain(more).flatten().for_each(|blocks| blocks.discard(steps));
    }

    /// A run that ends before its first sample has its last state measured instead, so that `--time 0` analyses a file.
    pub fn report(&self, end: &State, temperature: f64, is_warmup_given: bool, into: &mut Findings) {
        if self.clock.ticks == 0 {
            let mut once = self.clone();
            once.tick(end);
            return once.report(end, temperature, is_warmup_given, into);
        }
        into.tables.extend(self.speeds.iter().map(|speeds| speeds.table(end, temperature)));
        if let Some((rdf, contact)) = &self.rdf {
            into.tables.push(rdf.table(end));
            contact.estimate(end, &mut into.estimates);
        }
        into.tables.extend(self.structure.iter().map(|structure| structure.table(end)));
        into.tables.extend(self.profile.iter().map(|profile| profile.table(end, temperature)));
        if let Some(blocks) = &self.order {
            let [global, local] = [1, 2].map(|column| blocks.mean(|row| row[column]));
            (into.estimates.bond_order, into.estimates.local_bond_order) = (global.estimate(), local.estimate());
            into.warnings.extend(
                [global, local].iter().find_map(|mean| mean.drift_warning("bond order", &self.clock, is_warmup_given)),
            );
            into.tables.push(order::table(end, self.bonding));
        }
        if let Some(mean) = self.crystalline.as_ref().map(|blocks| blocks.mean(|row| row[1])) {
            into.estimates.crystalline_fraction = mean.estimate();
            into.warnings.extend(mean.drift_warning("crystalline fraction", &self.clock, is_warmup_given));
        }
        self.insertion.iter().for_each(|insertion| insertion.estimate(into));
        if self.clock.ticks < ENOUGH_BLOCKS as u64 {
            into.warnings.push(format!(
                "{} of the {ENOUGH_BLOCKS} samples that tables need for reliable error bars were taken: \
                 run to --time {} or more",
                self.clock.ticks,
                self.clock.rounded_up(ENOUGH_BLOCKS as f64)
            ));
        }
    }
}
