//! The command line.

use crate::balls::{EngineKind, EngineOptions, Search, Simd, Split};
use crate::start::Fluid;
use std::path::PathBuf;
use std::str::FromStr;

const USAGE: &str = "\
The fluid, of mean diameter 1, mass 1 and kT 1:
  --balls 10976  --packing 0.3  --dim 3  --polydispersity 0  --walls
  --warmup 30     untimed collisions a ball
  --state FILE    keeps the melted fluid, and reads it if it was made from the same flags
The run:
  --time 1  --threads 1|N|auto  --sectors N  --simd NAME  --search lists|cells  --window TIME
  --fixed-borders
With one thread and no --sectors it is the serial engine.";

pub struct Flags {
    pub fluid: Fluid,
    pub state: Option<PathBuf>,
    pub time: f64,
    pub engine: EngineOptions,
}

impl Flags {
    pub fn parse(mut words: impl Iterator<Item = String>) -> Result<Flags, String> {
        let mut fluid = Fluid { balls: 10_976, packing: 0.3, dim: 3, polydispersity: 0.0, walls: false, warmup: 30.0 };
        let mut engine = EngineOptions { kind: EngineKind::Warp, threads: Some(1), ..EngineOptions::default() };
        let (mut state, mut time) = (None, 1.0);
        while let Some(flag) = words.next() {
            let mut word = || words.next().ok_or(format!("{flag} needs a value"));
            match flag.as_str() {
                "--balls" => fluid.balls = number::<f64>(word()?)? as usize,
                "--packing" => fluid.packing = number(word()?)?,
                "--dim" => fluid.dim = number(word()?)?,
                "--polydispersity" => fluid.polydispersity = number(word()?)?,
                "--walls" => fluid.walls = true,
                "--warmup" => fluid.warmup = number(word()?)?,
                "--state" => state = Some(word()?.into()),
                "--time" => time = number(word()?)?,
                "--threads" => engine.threads = Some(word()?).filter(|word| word != "auto").map(number).transpose()?,
                "--sectors" => engine.sectors = Some(Split::Count(number(word()?)?)),
                "--simd" => engine.simd = Some(simd(&word()?)?),
                "--search" => engine.search = Some(search(&word()?)?),
                "--window" => engine.window = Some(number(word()?)?),
                "--fixed-borders" => engine.fixed_borders = true,
                _ => return Err(USAGE.into()),
            }
        }
        Ok(Flags { fluid, state, time, engine })
    }
}

fn number<T: FromStr>(word: String) -> Result<T, String> {
    word.parse().map_err(|_| format!("{word} is not a number of the right kind"))
}

fn simd(name: &str) -> Result<Simd, String> {
    let found = Simd::available().iter().copied().find(|simd| simd.name() == name);
    found.ok_or_else(|| format!("this processor has no {name}"))
}

fn search(name: &str) -> Result<Search, String> {
    [Search::Lists, Search::Cells].into_iter().find(|search| search.name() == name).ok_or_else(|| USAGE.into())
}
