#!/usr/bin/env bash
# On each node one rank drives each GPU, and the other ranks assemble on the CPU beside them:
#   sbatch --nodes=2 --ntasks-per-node=64 --gpus-per-node=4 jobs/symmetric.sbatch CASE [OPTION]...
# With --gpus-per-task=1 each rank drives its own, beside its threads.
# WEFT names the program. If the site's srun does not start it, try SLURM_MPI_TYPE=pmix.
#SBATCH --job-name=weft
#SBATCH --threads-per-core=1
#SBATCH --time=00:30:00
set -euo pipefail

export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}
srun --kill-on-bad-exit --cpus-per-task="$OMP_NUM_THREADS" --threads-per-core=1 --cpu-bind=cores \
  "${WEFT:-build/bin/weft}" run --device all "$@"
