//! The object model of `warpball.xml`, and the bytes of its values.

use crate::live::source::Entity;
use crate::state::Event;
use serde_json::{Value, json};

pub const XML: &str = include_str!("warpball.xml");

/// A value for each field of a class, in order.
pub type Values = Vec<Vec<u8>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Ball,
    Body,
    Collision,
    Outcome,
    Add,
    Remove,
    Kick,
}

impl Class {
    pub const ALL: [Class; 7] =
        [Class::Ball, Class::Body, Class::Collision, Class::Outcome, Class::Add, Class::Remove, Class::Kick];

    pub fn is_object(self) -> bool {
        matches!(self, Class::Ball | Class::Body)
    }

    pub fn is_received(self) -> bool {
        matches!(self, Class::Add | Class::Remove | Class::Kick)
    }

    pub fn name(self) -> String {
        match self {
            Class::Ball => "HLAobjectRoot.Ball".into(),
            Class::Body => "HLAobjectRoot.Ball.Body".into(),
            other => format!("HLAinteractionRoot.{other:?}"),
        }
    }

    pub fn fields(self) -> impl Iterator<Item = &'static str> {
        let own = match self {
            Class::Ball => "",
            Class::Body => "Orientation AngularVelocity AngularAcceleration",
            Class::Collision => "Time Impulse A PositionA VelocityA B PositionB VelocityB",
            Class::Outcome => "Text",
            Class::Add => "Position Velocity Count Species Radius Mass Shape",
            Class::Remove => "Id Position Within",
            Class::Kick => "Id Position Within Velocity",
        };
        let inherited = if self.is_object() { "Id Kind Radius Time Position Velocity Acceleration" } else { "" };
        inherited.split_whitespace().chain(own.split_whitespace())
    }
}

fn reals(values: &[f64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

fn integer(value: u32) -> Vec<u8> {
    i64::from(value).to_be_bytes().into()
}

pub fn text(text: &str) -> Vec<u8> {
    let units: Vec<u16> = text.encode_utf16().collect();
    (units.len() as u32).to_be_bytes().into_iter().chain(units.into_iter().flat_map(u16::to_be_bytes)).collect()
}

pub fn object(entity: &Entity, time: f64) -> (Class, Values) {
    let mut values = vec![integer(entity.id), integer(entity.species.into()), reals(&[entity.radius]), reals(&[time])];
    values.extend([entity.position, entity.velocity, entity.acceleration].map(|vector| reals(&vector)));
    let Some(spin) = &entity.spin else { return (Class::Ball, values) };
    values.extend([reals(&spin.orientation), reals(&spin.velocity), reals(&spin.acceleration)]);
    (Class::Body, values)
}

pub fn collision(event: &Event) -> Values {
    let parties =
        [event.a].into_iter().chain(event.b).flat_map(|it| [integer(it.id), reals(&it.position), reals(&it.velocity)]);
    [reals(&[event.time]), reals(&[event.impulse])].into_iter().chain(parties).collect()
}

fn read(field: &str, bytes: &[u8]) -> Option<Value> {
    let reals = || {
        let (values, []) = bytes.as_chunks() else { return None };
        values
            .iter()
            .map(|&value| Some(f64::from_be_bytes(value)).filter(|value| value.is_finite()))
            .collect::<Option<Vec<_>>>()
    };
    match field {
        "Id" | "Count" => Some(json!(i64::from_be_bytes(bytes.try_into().ok()?))),
        "Position" | "Velocity" => reals().filter(|values| values.len() == 3).map(|values| json!(values)),
        "Species" | "Shape" => {
            let (length, rest) = bytes.split_first_chunk()?;
            let units: Vec<_> = rest.as_chunks().0.iter().map(|&unit| u16::from_be_bytes(unit)).collect();
            String::from_utf16(units.get(..u32::from_be_bytes(*length) as usize)?).ok().map(|text| json!(text))
        }
        _ => reals().filter(|values| values.len() == 1).map(|values| json!(values[0])),
    }
}

/// An interaction as the keys of a `[[decision]]`, or what is wrong with it.
pub fn decision(class: Class, values: &[Option<Vec<u8>>]) -> Result<Value, String> {
    let mut order = json!({ "action": format!("{class:?}").to_lowercase() });
    for (field, bytes) in class.fields().zip(values).filter_map(|(field, bytes)| Some((field, bytes.as_ref()?))) {
        let key = if field == "Id" { "ball".into() } else { field.to_lowercase() };
        let wrong = || format!("{field} of {class:?} is not a finite value of its type in the object model");
        order[key] = read(field, bytes).ok_or_else(wrong)?;
    }
    Ok(order)
}
