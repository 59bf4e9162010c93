//! What stands in for `watch` in a build without the viewer.

use super::progress::Console;
use crate::ranks::World;
use crate::{Result, Run};

#[derive(clap::Args)]
pub struct ServeFlags {}

pub struct Watch;

impl Watch {
    pub fn of(_: ServeFlags, _: World) -> Result<Watch> {
        Ok(Watch)
    }

    pub fn step(&mut self, run: &mut Run, _: &mut Console) -> Result<bool> {
        run.step()
    }

    pub fn close(&mut self, _: &Run, _: &mut Console) -> Result<()> {
        Ok(())
    }

    pub fn leave(self, _: &mut Console) {}
}
