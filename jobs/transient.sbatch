#!/usr/bin/env bash
# A transient run that outlasts the time limit:  sbatch --ntasks=256 jobs/transient.sbatch CASE DIR [OPTION]...
# Five minutes before the limit it writes a checkpoint and requeues itself. It continues from any checkpoint in DIR.
# WEFT names the program. If the site's srun does not start it, try SLURM_MPI_TYPE=pmix.
#SBATCH --job-name=weft-transient
#SBATCH --cpus-per-task=1
#SBATCH --threads-per-core=1
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

if (($# < 2)) || [[ $2 == -* ]]; then
  echo "usage: sbatch jobs/transient.sbatch CASE DIR [OPTION]..." >&2
  exit 2
fi
case_file=$1 folder=$2
shift 2

checkpoint_stamp() { stat --format='%i %y' -- "$folder/checkpoint.h5" 2>/dev/null || true; }
first_stamp=$(checkpoint_stamp)
[[ -z $first_stamp ]] || set -- --restart "$folder" "$@"

# USR1 warns of the time limit, and scancel passes it to the ranks. TERM means that SLURM is ending or
# requeueing the job: the ranks get it too, and the script must stay until they have written their checkpoint.
warned=false
trap 'warned=true; scancel --signal=USR1 "$SLURM_JOB_ID" || true' USR1
trap 'warned=false' TERM

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK OMP_PLACES=${OMP_PLACES:-cores} OMP_PROC_BIND=${OMP_PROC_BIND:-close}
# In the background, since bash runs no trap during a command. srun does not inherit --cpus-per-task from the job.
srun --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" --threads-per-core=1 --cpu-bind=cores \
  "${WEFT:-build/bin/weft}" run "$case_file" -o "$folder" "$@" &
step=$!
while kill -0 $step 2>/dev/null; do wait $step || true; done
wait $step && exit 0
status=$?

$warned || exit $status
if [[ $(checkpoint_stamp) == "$first_stamp" ]]; then
  echo "No checkpoint was written in this turn, so another would get no further. Raise --time." >&2
  exit $status
fi
echo "Requeueing job $SLURM_JOB_ID."
scontrol requeue "$SLURM_JOB_ID"
