//! DynamO's interactions, as its manual and its packers spell them.

use super::bonds_and_spins::SPINS;
use super::{Dice, assert_refused, names, parse, sample, sample_text};
use crate::formats::laws::Bath;
use crate::formats::{Bonds, Frame, Steps};

const ALL: &str = r#"<IDPairRange Type="All"/>"#;

fn range([first, last]: [usize; 2]) -> String {
    format!(r#"<IDRange Type="Ranged" Start="{first}" End="{last}"/>"#)
}

fn pairs(kind: &str, inside: &str) -> String {
    format!(r#"<IDPairRange Type="{kind}">{inside}</IDPairRange>"#)
}

fn chains(kind: &str, [first, last, length]: [usize; 3]) -> String {
    format!(r#"<IDPairRange Type="{kind}" Start="{first}" End="{last}" Interval="{length}"/>"#)
}

fn interaction(kind: &str, attributes: &str, inside: &str) -> String {
    format!("<Interaction Type=\"{kind}\" {attributes}>{inside}</Interaction>\n")
}

fn hard(diameter: f64, pairs: &str) -> String {
    interaction("HardSphere", &format!("Diameter='{diameter}'"), pairs)
}

fn bond(shortest: f64, pairs: &str) -> String {
    interaction("SquareBond", &format!("Diameter='{shortest}' Lambda='2'"), pairs)
}

/// Twelve particles of one species, each with a property D.
fn config(interactions: &[String]) -> String {
    let point =
        |at: usize| format!("<Pt D='{}'><P x='{at}' y='0' z='{}'/><V x='0' y='0' z='0'/></Pt>\n", 1 + at % 2, at % 2);
    format!(
        "<DynamOconfig><Simulation><SimulationSize x='40' y='40' z='40'/><BC Type='PBC'/>\n\
         <Genus><Species Mass='1' Name='Bulk' Type='Point'><IDRange Type='All'/></Species></Genus>\n\
         <Interactions>{}</Interactions></Simulation><ParticleData>{}</ParticleData></DynamOconfig>",
        interactions.concat(),
        (0..12).map(point).collect::<String>()
    )
}

fn common(core: f64, steps: &[[f64; 2]]) -> [(Vec<String>, Steps); 1] {
    [(Vec::new(), Steps { core, steps: steps.into() })]
}

#[test]
fn a_polymer_has_its_bonds_well_thermostat_and_spins() {
    let frame = parse(sample("chain.xml"));
    assert_eq!(frame.bonds, [Bonds { pairs: vec![[0, 1], [1, 2], [2, 3]], length: Some([0.75, 1.125]), name: None }]);
    assert_eq!(frame.laws.potentials, common(1.0, &[[1.25, -3.0]]));
    assert_eq!(frame.laws.thermostat, Some(Bath { temperature: 1.5, rate: 0.25 }));
    assert_eq!((frame.radii.unwrap(), frame.spins.unwrap(), frame.species), (vec![1.0; 4], SPINS.into(), None));

    let unbounded = parse(sample_text("chain.xml").replace("PBC", "None"));
    assert_eq!((unbounded.lengths, unbounded.periodic), (Some([3.0 * 2.25 + 2.0 * 2.5; 3]), Some([true; 3])));
}

#[test]
fn a_stepped_potential_takes_an_impenetrable_step_for_its_core() {
    let stepped = |scale: &str, core: &str| {
        let steps = format!("<Step R='2' E='-0.5'/><Step R='1' E='3'/><Step R='0.5' E='{core}'/>");
        let inside = format!("{ALL}<Potential Type='Stepped' Direction='Left'>{steps}</Potential>");
        parse(config(&[interaction("Stepped", &format!("LengthScale='{scale}' EnergyScale='2'"), &inside)]))
    };
    for (frame, radii) in [(stepped("3", "1e+300"), [0.75, 0.75]), (stepped("D", "inf"), [0.25, 0.5])] {
        assert_eq!(frame.laws.potentials, common(1.0, &[[2.0, 6.0], [4.0, -1.0]]));
        assert_eq!(frame.radii.unwrap()[..2], radii);
    }
    assert_eq!(stepped("3", "7").laws.potentials, common(0.0, &[[0.5, 14.0], [1.0, 6.0], [2.0, -1.0]]));
}

#[test]
fn tangential_elasticity_is_the_share_of_the_slip_that_is_kept() {
    let laws = |attributes: &str| parse(config(&[interaction("HardSphere", attributes, ALL)])).laws;
    let rough = laws("Diameter='1' Elasticity='0.9' TangentialElasticity='-0.4'");
    assert_eq!((rough.restitution, rough.tangential_restitution), (Some(0.9), Some(0.4)));
    assert_eq!(laws("Diameter='1' TangentialElasticity='1'"), Default::default());
}

/// The least distance of two balls, and whether they are bonded.
fn least_distance(frame: &Frame, [a, b]: [usize; 2]) -> (f64, bool) {
    let bonds = frame.bonds.iter().find(|bonds| bonds.pairs.contains(&[a as u32, b as u32]));
    let holds = |between: &[String]| {
        between.is_empty() || [[a, b], [b, a]].iter().any(|rows| between == rows.map(|row| names(frame)[row]))
    };
    let core = frame.laws.potentials.iter().find(|it| holds(&it.0)).map_or(1.0, |it| it.1.core);
    (bonds.map_or(core, |bonds| bonds.length.unwrap()[0]) * (frame.radius(a) + frame.radius(b)), bonds.is_some())
}

type Holds = Box<dyn Fn(usize, usize) -> bool>;

/// A random range of pairs, and whether it holds a pair whose lower particle comes first.
fn draw_pairs(dice: &mut Dice, kinds: usize) -> (String, Holds) {
    let mut span = || [dice.below(6), 6 + dice.below(6)];
    let (one, other, listed) = (span(), span().map(|end| end / 2), span());
    let has = |span: [usize; 2], at: usize| (span[0]..=span[1]).contains(&at);
    let (first, length) = (dice.below(4), 1 + dice.below(4));
    let layout = [first, first + 2 * length - 1, length];
    let apart = move |a: usize, b: usize, by: usize| {
        a >= first && b <= layout[1] && (a - first) / length == (b - first) / length && b - a == by
    };
    match dice.below(kinds) {
        0 => (pairs("Single", &range(one)), Box::new(move |a, b| has(one, a) && has(one, b))),
        1 => (
            pairs("Pair", &(range(one) + &range(other))),
            Box::new(move |a, b| (has(one, a) && has(other, b)) || (has(one, b) && has(other, a))),
        ),
        2 => (pairs("Self", &range(one)), Box::new(|_, _| false)),
        3 => {
            let [(first, one), (second, other)] = [(); 2].map(|()| draw_pairs(dice, kinds));
            (pairs("Union", &(first + &second)), Box::new(move |a, b| one(a, b) || other(a, b)))
        }
        4 => (chains("Chains", layout), Box::new(move |a, b| apart(a, b, 1))),
        5 => (chains("Rings", layout), Box::new(move |a, b| apart(a, b, 1) || apart(a, b, length - 1))),
        6 => (chains("ChainEnds", layout), Box::new(move |a, b| apart(a, b, length - 1))),
        _ => (
            pairs("List", &format!("<IDPair ID1='{}' ID2='{}'/>", listed[1], listed[0])),
            Box::new(move |a, b| [a, b] == listed),
        ),
    }
}

#[test]
fn every_pair_gets_the_first_interaction_that_holds_it() {
    for seed in 0..200 {
        let (mut dice, mut texts, mut rules) = (Dice::new(seed), Vec::new(), Vec::<(Holds, f64, bool)>::new());
        for _ in 0..=dice.below(3) {
            let (distance, is_bond) = (0.25 * dice.below(8) as f64, dice.below(2) == 0);
            let (text, holds) = draw_pairs(&mut dice, if is_bond { 8 } else { 4 });
            texts.push(match distance {
                _ if is_bond => bond(distance + 0.25, &text),
                0.0 => interaction("Null", "", &text),
                _ => hard(distance, &text),
            });
            rules.push((holds, distance + if is_bond { 0.25 } else { 0.0 }, is_bond));
        }
        texts.push(hard(1.0, ALL));
        let frame = parse(config(&texts));
        for (a, b) in (0..12).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let (due, is_bond) = rules.iter().find(|rule| rule.0(a, b)).map_or((1.0, false), |rule| (rule.1, rule.2));
            let found = least_distance(&frame, [a, b]);
            assert!((found.0 - due).abs() < 1e-14 && found.1 == is_bond, "{a} and {b}: {found:?}\n{}", texts.concat());
        }
    }
}

#[test]
fn what_a_run_cannot_express_is_refused_by_name() {
    let (half, along) = (pairs("Single", &range([0, 5])), chains("Chains", [0, 11, 4]));
    let lossy = |kind: &str, pairs: &str| interaction(kind, "Diameter='1' Lambda='2' Elasticity='0.5'", pairs);
    let stepped = |potential: &str| {
        interaction("Stepped", "LengthScale='1' EnergyScale='1'", &format!("{ALL}<Potential {potential}/>"))
    };
    for (interactions, name) in [
        (vec![interaction("SquareWellSeq", "", ALL)], "`SquareWellSeq`"),
        (vec![stepped("Type='LennardJones'")], "`LennardJones`"),
        (vec![stepped("Type='Stepped' Direction='Right'")], "Direction"),
        (vec![interaction("SquareWell", "Diameter='1' Lambda='D' WellDepth='1'", ALL)], "Lambda of `D`"),
        (vec![hard(2.0, &chains("ChainEnds", [0, 11, 4])), hard(1.0, ALL)], "along chains"),
        (vec![hard(2.0, &chains("IntraChains", [0, 11, 4]))], "`IntraChains`"),
        (vec![lossy("HardSphere", &half), hard(1.0, ALL)], "differ in their Elasticity"),
        (vec![lossy("SquareBond", &along), lossy("HardSphere", ALL)], "SquareBond with an Elasticity"),
        (vec![interaction("HardSphere", "Diameter='D'", &half), hard(1.0, ALL)], "non-additive"),
    ] {
        assert_refused(config(&interactions), &["does not model", name, "line "]);
    }
    assert_refused(config(&[bond(1.0, &chains("Chains", [0, 11, 5]))]), &["whole chains of 5"]);
    assert_refused(config(&[hard(1.0, &half)]), &["no <Interaction>"]);
    assert_refused(config(&[vec![bond(1.0, ALL); 6], vec![hard(1.0, ALL)]].concat()), &["over 64 pairs"]);
    for (from, to, name) in [("Andersen", "Rescale", "`Rescale`"), ("MFT", "Dimensions='1' MFT", "some components")] {
        assert_refused(sample_text("chain.xml").replace(from, to), &["does not model", name, "line 18"]);
    }
}
