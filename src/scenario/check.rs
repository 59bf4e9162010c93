//! Refuses settings that are out of range or at odds, before any ball is made.

use super::file::check_version;
use super::{CollisionKind, PerAxis, Scenario, Species, Start, Thermostat, species};
use crate::error::refuse;
use crate::{Result, keys};

impl Scenario {
    /// Checks all that can be checked without the balls.
    pub(crate) fn check_settings(&self) -> Result<()> {
        if let Some(found) = self.with_sizes_found() {
            return found.check_settings();
        }
        check_version(self.version.map(i64::from))?;
        self.check_heeded_by_bodies()?;
        keys::check(self, Scenario::KEYS, "", self.time())?;
        self.check_sizes()?;
        self.check_bodies()?;
        self.check_system()?;
        species::check_all(&self.species, self.input.is_some())?;
        self.check_start()?;
        self.check_obstacles()?;
        self.check_pairs()?;
        self.check_moving_walls()?;
        if self.collision() != CollisionKind::Elastic && self.restitution() < 1.0 {
            refuse!("«restitution» below 1 needs «collision=elastic»; for walls alone give «wall_restitution»");
        }
        self.thermostat.iter().try_for_each(Thermostat::check)?;
        self.decisions().filter(|_| !self.has_bodies()).try_for_each(|(key, decision)| decision.check(&key, false))?;
        self.check_flow()?;
        self.pressure.filter(|_| self.stage.is_empty()).map_or(Ok(()), |_| self.check_resizable("«pressure»"))?;
        self.engine.check()?;
        self.check_stages()
    }

    /// Refuses what runs in one process only.
    pub(crate) fn check_for_ranks(&self) -> Result<()> {
        if self.has_bodies() {
            refuse!("--mpi does not work with rigid bodies: run them on one machine's threads");
        }
        if self.output.what_if {
            refuse!(
                "«output.what_if» replays the balls in one process, and --mpi spreads them over several: leave one of them out"
            );
        }
        self.engine.check_for_ranks()
    }

    /// The keys that have a value for each axis, and how many values.
    pub(crate) fn axis_keys(&self) -> [(&'static str, Option<usize>); 7] {
        let count = |values: Option<&PerAxis<f64>>| values.map(|values| values.0.len());
        [
            ("box", count(self.lengths.as_ref())),
            ("aspect", count(self.aspect.as_ref())),
            ("boundary", self.boundary.as_ref().map(|values| values.0.len())),
            ("region.low", count(self.region.as_ref().and_then(|region| region.low.as_ref()))),
            ("region.high", count(self.region.as_ref().and_then(|region| region.high.as_ref()))),
            ("cloud.velocity", count(self.cloud.velocity.as_ref())),
            ("attractor.center", count(self.attractor.as_ref().and_then(|attractor| attractor.center.as_ref()))),
        ]
    }

    /// Checks what depends on the number of dimensions, which an input file may decide.
    pub(crate) fn check_dimensions(&self, dim: usize) -> Result<()> {
        for (key, count) in self.axis_keys() {
            if let Some(count) = count.filter(|&count| count != 1 && count != dim) {
                refuse!(
                    "«{key}» has {count} values, but the run has {dim} dimensions: give {dim} values, or change «dim»"
                );
            }
        }
        self.measure.validate(dim, self.time())
    }

    fn check_system(&self) -> Result<()> {
        if let Some(dim) = self.dim.filter(|dim| !(2..=3).contains(dim)) {
            refuse!("«dim» is {dim}: it must be 2 for disks or 3 for spheres");
        }
        if let Some((key, _)) = self.axis_keys().into_iter().find(|&(_, count)| count == Some(0)) {
            refuse!("«{key}» is empty: give one value, or one for each axis");
        }
        if let Some(density) = self.density.filter(|&density| density >= 1.0) {
            refuse!(
                "«density={density}» is impossible: it is the packing fraction, the share of the box that the balls \
                 fill. Spheres of diameter 1 at number density n have packing fraction 0.5236 n, and disks 0.7854 n"
            );
        }
        if self.aspect.is_some() && (self.lengths.is_some() || self.input_places_balls()) {
            refuse!("«aspect» shapes a box that «density» sizes, not one from «box» or a state file: leave it out");
        }
        Ok(())
    }

    fn check_sizes(&self) -> Result<()> {
        if self.input.is_none() && (self.sizes_only || !self.columns.is_empty()) {
            refuse!("«columns» and sizes_only are about an input file: name one, or leave them out");
        }
        let is_sized = |kind: &Species| kind.radius.or(kind.polydispersity).is_some();
        if self.sizes_only && (self.radius.is_some() || self.species.iter().any(is_sized)) {
            refuse!(
                "the input lists the sizes of the balls: leave out «radius», and any species' radius and polydispersity"
            );
        }
        if self.sizes_only && self.regrow {
            refuse!("«regrow» is about balls that a file places, and this input gives only sizes: leave it out");
        }
        Ok(())
    }

    fn check_start(&self) -> Result<()> {
        let own = self.species.iter().any(|species| species.temperature.is_some());
        if self.speed.is_some() && (self.temperature.is_some() || own) {
            refuse!("«speed» and a temperature both set the velocities: give one of them");
        }
        if self.input.is_none() && (self.regrow || self.frame.is_some() || self.format.is_some()) {
            refuse!("«regrow», «frame» and «format» are about a state file: name one, or leave them out");
        }
        if self.input_places_balls() && self.start.is_some_and(|start| start != Start::Jammed) {
            refuse!("the state file places the balls: leave out «start», or give «start=jammed» to grow them");
        }
        if self.start == Some(Start::Jammed) && self.density.is_some() {
            refuse!("«start=jammed» finds its own packing: leave out «density», or give «start=random» to grow to it");
        }
        self.cloud.check(self.start)
    }
}
