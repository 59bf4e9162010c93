#!/bin/bash
# A billion balls on 64 nodes of 64 cores, in as many jobs as it takes. Build first, then submit from the top of the
# repository:
#
#     cargo build --release --features mpi && sbatch bench/mpi.sbatch
#
#SBATCH --job-name=warpball
#SBATCH --nodes=64
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=8
#SBATCH --hint=nomultithread
#SBATCH --exclusive
#SBATCH --time=04:00:00

# Slurm ends the job when this shell ends, so on a signal the shell must wait for the checkpoint.
trap 'signalled=1' TERM INT USR1
srun --wait=60 --cpus-per-task="$SLURM_CPUS_PER_TASK" target/release/warpball run --mpi --pin \
    --balls 1e9 --start lattice --time 1000 --log run.csv --json \
    --checkpoint run.ckpt --checkpoint-every 1h --wall-limit 3:40:00 --continue > summary.json
status=$?
[ "$status" -eq 75 ] && [ -z "$signalled" ] && exec sbatch "$0"
exit "$status"
