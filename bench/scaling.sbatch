#!/bin/bash
# Measures strong and weak scaling on one whole node. Build first, then submit from the top of the repository:
#
#     cargo build --release && sbatch bench/scaling.sbatch
#
#SBATCH --job-name=warpball-scaling
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=64
#SBATCH --hint=nomultithread
#SBATCH --exclusive
#SBATCH --time=01:00:00
set -eu

srun --cpus-per-task="$SLURM_CPUS_PER_TASK" target/release/warpball scale --pin \
    --balls 4e6 --balls-each 1e5 --report "scaling-$SLURM_JOB_ID.html"
