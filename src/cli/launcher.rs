//! `--mpi`, and telling from the environment that a launcher has started several copies of the program.

use super::progress::mute;
use crate::Result;
use crate::error::refuse;
use crate::ranks::World;
use std::time::Duration;

/// Says that the copies are meant to be separate runs.
const INDEPENDENT: &str = "WARPBALL_INDEPENDENT";

/// The variables for the number of copies and for this one's place: of Open MPI, of MPICH and its kin, and of `srun`,
/// which the other two may themselves be running under.
const VARIABLES: [[&str; 2]; 4] = [
    ["OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"],
    ["PMI_SIZE", "PMI_RANK"],
    ["MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK"],
    ["SLURM_STEP_NUM_TASKS", "SLURM_PROCID"],
];

#[derive(clap::Args)]
pub struct MpiFlag {
    /// Share the run among the ranks that mpiexec or srun has started, with --threads in each
    #[arg(long, help_heading = "MPI")]
    pub mpi: bool,
}

/// How this process was started.
#[derive(Clone, Copy)]
pub struct Launch {
    copies: usize,
    pub is_first: bool,
}

impl Launch {
    /// Only the first of several copies speaks from now on.
    pub fn detect() -> Launch {
        let number = |name: &str| std::env::var(name).ok()?.trim().parse::<usize>().ok();
        let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0");
        let mut all = VARIABLES.into_iter().filter(|_| !is_set(INDEPENDENT));
        let found = all.find_map(|[size, rank]| Some((size, number(size)?, number(rank)?)));
        let (size, copies, rank) = found.unwrap_or(("", 1, 0));
        // The first task of `srun --pty` is a user's shell. Any `srun` inside it inherits the variable, so the other tasks
        // are copies all the same, and must speak for themselves.
        if size.starts_with("SLURM") && is_set("SLURM_PTY_PORT") {
            return Launch { copies: if rank == 0 { 1 } else { copies }, is_first: true };
        }
        mute(rank > 0);
        Launch { copies, is_first: rank == 0 }
    }

    /// The world to run in. `mpi` is absent if the command has no such flag.
    pub fn world(self, mpi: Option<bool>) -> Result<World> {
        let copies = self.copies;
        if mpi == Some(true) {
            let world = World::join()?;
            if world.is_alone() && copies > 1 {
                world.leave();
                refuse!(
                    "{copies} copies were started, but MPI has joined none of them to another. Use the launcher of the \
                     MPI that warpball was built with, or give srun the --mpi=pmix or --mpi=pmi2 that suits it"
                );
            }
            mute(!world.is_root());
            return Ok(world);
        }
        let remedy = match mpi {
            _ if copies <= 1 => return Ok(World::ALONE),
            None => "Only run, resume and phold take --mpi: start this command without the launcher",
            Some(_) if cfg!(feature = "mpi") => "Add --mpi to share one run among them",
            Some(_) => "To share one run among them, build with `--features mpi` and add --mpi",
        };
        refuse!(
            "a launcher has started {copies} copies of warpball, which would each do all the work and write the same \
             files. {remedy}, or set {INDEPENDENT}=1 if they are separate runs"
        )
    }

    /// Before an early exit. A launcher kills every copy once one has failed, and the first must have had its say.
    pub fn linger(self) {
        if !self.is_first {
            std::thread::sleep(Duration::from_millis(500));
        }
    }
}
