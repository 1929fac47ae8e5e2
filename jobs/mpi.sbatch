#!/usr/bin/env bash
# One rank on each core:  sbatch --ntasks=256 jobs/mpi.sbatch CASE [OPTION]...
# WEFT names the program. If the site's srun does not start it, try SLURM_MPI_TYPE=pmix.
#SBATCH --job-name=weft
#SBATCH --threads-per-core=1
#SBATCH --time=00:30:00
set -euo pipefail

export OMP_NUM_THREADS=1
srun --kill-on-bad-exit --cpus-per-task=1 --threads-per-core=1 --cpu-bind=cores \
  "${WEFT:-build/bin/weft}" run "$@"
