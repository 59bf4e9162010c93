//! The laws that a state file states beside its balls. Only DynamO's has any.

/// What is left out is the default: smooth, hard, elastic balls.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Laws {
    /// Each with the names of its two species, or with none if it holds between all.
    pub potentials: Vec<(Vec<String>, Steps)>,
    pub restitution: Option<f64>,
    pub tangential_restitution: Option<f64>,
    pub thermostat: Option<Bath>,
}

/// A potential, as the table `pair` of a scenario has it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Steps {
    pub core: f64,
    pub steps: Vec<[f64; 2]>,
}

impl Steps {
    pub(super) const HARD: Steps = Steps { core: 1.0, steps: Vec::new() };
}

/// Andersen's thermostat.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Bath {
    pub temperature: f64,
    /// For each ball and unit of time.
    pub rate: f64,
}
