#!/usr/bin/env bash
# One rank for each core of the allocation:  sbatch jobs/mpi.sbatch CASE [OPTION]...
#SBATCH --job-name=weft
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=00:30:00
set -euo pipefail

mpirun --map-by core --bind-to core "${WEFT:-build/bin/weft}" run "$@"
