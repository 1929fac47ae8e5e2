#!/usr/bin/env bash
# A scaling study within one whole node:  sbatch jobs/scaling.sbatch CASE [OPTION OF WEFT SCALE]...
# Without --ranks it goes from one rank to all the cores. For several nodes, use weft scale --slurm.
# WEFT names the program. If the site's srun does not start it, try SLURM_MPI_TYPE=pmix.
#SBATCH --job-name=weft-scaling
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=01:00:00
set -euo pipefail

# It starts each run with srun, bound to its cores.
"${WEFT:-build/bin/weft}" scale "$@"
