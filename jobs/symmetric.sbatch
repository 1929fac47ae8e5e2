#!/usr/bin/env bash
# A rank on each core. On each node one rank drives each GPU, and the others assemble on the CPU beside them:
#   sbatch --nodes=2 --ntasks-per-node=64 --gpus-per-node=4 jobs/symmetric.sbatch CASE [OPTION]...
# Ask for the GPUs by the node, not by the task: every rank must see all of its node's.
#SBATCH --job-name=weft
#SBATCH --time=00:30:00
#SBATCH --threads-per-core=1
set -euo pipefail

srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --cpu-bind=cores "${WEFT:-build/bin/weft}" run --device all "$@"
