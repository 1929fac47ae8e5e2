#!/usr/bin/env bash
# Ranks with a thread on each of their cores:  sbatch --ntasks=16 --cpus-per-task=8 jobs/hybrid.sbatch CASE [OPTION]...
# WEFT names the program. If the site's srun does not start it, try SLURM_MPI_TYPE=pmix.
#SBATCH --job-name=weft
#SBATCH --cpus-per-task=2
#SBATCH --threads-per-core=1
#SBATCH --time=00:30:00
set -euo pipefail

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK OMP_PLACES=${OMP_PLACES:-cores} OMP_PROC_BIND=${OMP_PROC_BIND:-close}
# srun does not inherit --cpus-per-task from the job.
srun --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" --threads-per-core=1 --cpu-bind=cores \
  "${WEFT:-build/bin/weft}" run "$@"
