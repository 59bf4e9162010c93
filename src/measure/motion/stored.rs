//! The displacements in a checkpoint of version 0.1.0, which had one window at a time and no lag beyond it.

use super::{Epoch, Means, Motion};
use crate::measure::clock::Clock;
use serde::{Deserialize, Deserializer};

#[derive(Deserialize)]
#[serde(untagged)]
enum Stored {
    Present(Motion),
    First { msd: bool, vacf: bool, most_tracers: usize, free_time: f64, windows: Clock, lags: Vec<Lag> },
}

#[derive(Deserialize)]
struct Lag {
    /// Of a window.
    share: f64,
    means: Vec<Means>,
}

/// All that was measured stays. The window that was open goes no further.
pub fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Motion>, D::Error> {
    Ok(Option::<Stored>::deserialize(deserializer)?.map(|stored| match stored {
        Stored::Present(motion) => motion,
        Stored::First { msd, vacf, most_tracers, free_time, mut windows, lags } => {
            let with_open = |means: &Means| Means { open: means.msd.clone(), ..means.clone() };
            let means = lags.iter().map(|lag| lag.means.iter().map(with_open).collect()).collect();
            windows.ticks += 1;
            Motion {
                msd,
                vacf,
                wavenumber: None,
                most_tracers,
                free_time,
                parts: lags.first().map_or(1, |lag| lag.means.len()),
                lags: lags.iter().map(|lag| lag.share * windows.step).collect(),
                grows: false,
                early: Vec::new(),
                origins: Vec::new(),
                epochs: vec![Epoch { begins: windows.start, means }],
                windows,
            }
        }
    }))
}
