//! What a state file brings besides its balls: laws, bonds and spins. The scenario's own keys come first.

use super::asks_for_motion;
use crate::Result;
use crate::error::refuse;
use crate::formats::{Bonds, Frame, Laws, Steps};
use crate::keys::MOST;
use crate::physics::Extra;
use crate::scenario::{Bond, MAX_RANGE, Pair, PerAxis, Scenario, Thermostat, ThermostatKind};
use crate::setup::brought::Spins;
use crate::setup::context::Setup;
use crate::state::Tagged;

pub(super) fn adopt(setup: &mut Setup, frame: &mut Frame) -> Result<()> {
    let Setup { scenario, notes, brought, .. } = setup;
    if frame.laws != Laws::default() {
        adopt_laws(scenario, std::mem::take(&mut frame.laws), notes);
        scenario.check_settings()?;
    }
    brought.lends_bonds = lend_bonds(scenario, frame, notes)?;
    brought.spins = spins(scenario, frame);
    notes.append(&mut frame.notes);
    Ok(())
}

/// They become keys of the scenario, so that the summary shows them.
fn adopt_laws(scenario: &mut Scenario, laws: Laws, notes: &mut Vec<String>) {
    let (mut taken, mut replaced) = (Vec::new(), Vec::new());
    let mut record = |name, outcome: Option<bool>| match outcome {
        Some(true) => taken.push(name),
        Some(false) => replaced.push(name),
        None => {}
    };
    let pair = |(between, steps): (Vec<String>, Steps)| Pair { between, core: Some(steps.core), steps: steps.steps };
    let pairs = Some(laws.potentials.into_iter().map(pair).collect::<Vec<_>>()).filter(|pairs| !pairs.is_empty());
    let mut own = Some(std::mem::take(&mut scenario.pair)).filter(|own| !own.is_empty() || scenario.well.is_some());
    record("potentials", fill(&mut own, pairs));
    scenario.pair = own.unwrap_or_default();
    record("restitution", fill(&mut scenario.restitution, laws.restitution));
    record("tangential restitution", fill(&mut scenario.tangential_restitution, laws.tangential_restitution));
    let thermostat = laws.thermostat.map(|bath| Thermostat {
        kind: Some(ThermostatKind::Andersen),
        temperature: Some(bath.temperature),
        rate: Some(bath.rate),
        every: None,
    });
    record("thermostat", fill(&mut scenario.thermostat, thermostat));
    notes.extend((!taken.is_empty()).then(|| format!("the run takes the file's {}", taken.join(", "))));
    notes.extend((!replaced.is_empty()).then(|| format!("the scenario replaces the file's {}", replaced.join(", "))));
}

/// If the file has a value, says whether it holds.
fn fill<T: PartialEq>(key: &mut Option<T>, of_file: Option<T>) -> Option<bool> {
    let of_file = of_file?;
    let holds = key.as_ref().is_none_or(|own| *own == of_file);
    key.get_or_insert(of_file);
    Some(holds)
}

fn lend_bonds(scenario: &mut Scenario, frame: &mut Frame, notes: &mut Vec<String>) -> Result<bool> {
    let mut types = std::mem::take(&mut frame.bonds);
    types.retain(|bonds| !bonds.pairs.is_empty());
    if types.is_empty() {
        let is_idle = scenario.bond_length.is_some() && !scenario.has_bonds();
        notes.extend(is_idle.then(|| "--bond-length has no effect, since nothing is bonded".into()));
        return Ok(false);
    }
    if scenario.chain.is_some() || !scenario.bond.is_empty() {
        notes.push("the scenario's bonds replace those of the file".into());
        return Ok(false);
    }
    let has_lengths = types.iter().any(|bonds| bonds.length.is_some());
    if scenario.bond_length.is_some() {
        notes.extend(has_lengths.then(|| "--bond-length replaces the lengths that the file gives its bonds".into()));
        types.iter_mut().for_each(|bonds| bonds.length = None);
    } else if types.iter().any(|bonds| bonds.length.is_none()) {
        let usual = scenario.bond_potential(None);
        notes.push(format!(
            "bonds that the file gives no length are from {} to {} contact distances; --bond-length sets another",
            usual.core(),
            usual.range()
        ));
    }
    if let Some([_, longest]) = types.iter().filter_map(|bonds| bonds.length).find(|length| length[1] > MAX_RANGE) {
        refuse!("it has a bond of {longest} contact distances, and the most is {MAX_RANGE}: give a «bond_length»");
    }
    let table = |Bonds { mut pairs, length, .. }| {
        pairs.as_flattened_mut().iter_mut().for_each(|row| *row = frame.id(*row as usize));
        Bond { pairs, length: length.map(|length| PerAxis(length.into())) }
    };
    scenario.bond = types.into_iter().map(table).collect();
    scenario.check_pairs().map(|()| true)
}

fn spins(scenario: &Scenario, frame: &mut Frame) -> Spins {
    let (has_spin, spins) = (frame.has_spin(), frame.spins.take());
    let tagged = |(row, spin)| Tagged { id: frame.id(row), extra: Extra { spin, ..Extra::default() } };
    let is_wild = |spin: &[f64; 3]| spin.iter().any(|rate| rate.abs() > MOST);
    match (spins, &frame.spin_fault) {
        _ if asks_for_motion(scenario) => Spins::Drawn,
        (Some(spins), _) if let Some(row) = spins.iter().position(is_wild) => {
            Spins::Faulty(format!("that of {} is beyond {MOST:e}", frame.name_ball(row)))
        }
        (Some(spins), _) if has_spin => Spins::Given(spins.into_iter().enumerate().map(tagged).collect()),
        (_, Some(why)) => Spins::Faulty(why.clone()),
        _ if frame.velocities.is_some() => Spins::Absent,
        _ => Spins::Drawn,
    }
}
