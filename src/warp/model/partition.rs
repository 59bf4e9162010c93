//! Which host has each entity.

use super::Model;
use crate::warp::{KernelError, ProcessId};

#[derive(Debug, PartialEq)]
pub(in crate::warp) enum Partition {
    /// The first entity of each host, and then the number of entities.
    Ranges(Vec<u32>),
    /// The model's own: the host of each entity, and its place there.
    Given(Vec<(ProcessId, u32)>),
}

impl Partition {
    pub fn new(model: &impl Model, hosts: u32) -> Result<Partition, KernelError> {
        let entities = model.entities();
        if entities == 0 || model.partition(0, hosts).is_none() {
            let first = |host: u32| (u64::from(host) * u64::from(entities)).div_ceil(hosts.into()) as u32;
            return Ok(Partition::Ranges((0..=hosts).map(first).collect()));
        }
        let mut counts = vec![0; hosts as usize];
        let place = |entity: u32| match model.partition(entity, hosts) {
            Some(host) if host < hosts => {
                counts[host as usize] += 1;
                Ok((host, counts[host as usize] - 1))
            }
            other => Err(KernelError::Settings(format!(
                "the model's partition gives {other:?} for entity {entity}; give every entity a part below {hosts}"
            ))),
        };
        (0..entities).map(place).collect::<Result<_, _>>().map(Partition::Given)
    }

    /// Ranges of about equal weight. `runs` has the end and the weight of consecutive runs of entities, which stay whole.
    pub fn balanced(runs: &[(u32, f64)], hosts: u32) -> Partition {
        let share = runs.iter().map(|run| run.1).sum::<f64>() / f64::from(hosts);
        let (mut starts, mut start, mut before) = (vec![0], 0, 0.0);
        for &(end, weight) in runs {
            // A run goes to the host in whose share its middle lies.
            let host = ((before + 0.5 * weight) / share) as u32;
            starts.resize(starts.len().max(host.min(hosts - 1) as usize + 1), start);
            (start, before) = (end, before + weight);
        }
        starts.resize(hosts as usize + 1, start);
        Partition::Ranges(starts)
    }

    #[inline]
    pub fn host(&self, entity: u32) -> ProcessId {
        match self {
            Partition::Ranges(starts) => starts.partition_point(|&start| start <= entity) as ProcessId - 1,
            Partition::Given(places) => places[entity as usize].0,
        }
    }

    /// In the order of their places.
    pub fn members(&self, host: ProcessId) -> Vec<u32> {
        match self {
            Partition::Ranges(starts) => (starts[host as usize]..starts[host as usize + 1]).collect(),
            Partition::Given(places) => (0..).zip(places).filter(|(_, at)| at.0 == host).map(|(id, _)| id).collect(),
        }
    }
}
