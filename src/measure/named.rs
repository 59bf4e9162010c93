//! The keys that a summary has for the names given to `--measure`, where no estimate has that name.

use super::{Findings, Quantity, Settings, Table};
use serde_json::{Map, Value, json};

impl Findings {
    /// A curve is its table, by columns. The others repeat their chief estimate.
    pub fn by_name(&self, settings: &Settings) -> Map<String, Value> {
        use Quantity::{Msd, Order, Profile, Rdf, Scattering, Sk, Species, Speeds, Tensor, Vacf};
        let entry = |quantity: Quantity| {
            let (name, estimates) = (quantity.to_string(), &self.estimates);
            let value = match quantity {
                Tensor => json!(estimates.pressure_tensor),
                Species => json!(estimates.species_temperature),
                Order => json!(estimates.bond_order),
                Speeds | Rdf | Sk | Msd | Vacf | Profile | Scattering => {
                    self.tables.iter().find(|table| table.name == name).map_or(Value::Null, by_columns)
                }
                _ => return None,
            };
            Some((name, value))
        };
        settings.wanted().filter_map(entry).collect()
    }
}

fn by_columns(table: &Table) -> Value {
    Value::Object(table.columns().iter().map(|name| (name.clone(), json!(table.column(name)))).collect())
}
