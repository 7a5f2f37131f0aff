#!/usr/bin/env bash
# A study or an evaluation, shared by the tasks of a SLURM array. Each claims what is left to do.
# Usage: sbatch --array 1-8 --cpus-per-task 4 scripts/slurm_array.sh ablate STUDY --out DIR
#        sbatch --array 1-8 scripts/slurm_array.sh eval AGENT --parts 32 --out DIR
#SBATCH --job-name=ipk-array
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=USR1@300
set -u
trap : TERM  # when preempted, stay until the runs have saved

cores=${SLURM_CPUS_PER_TASK:-1}
export NUMBA_NUM_THREADS=$cores  # by this, ipk counts the cores that are its own
srun --ntasks 1 --cpus-per-task "$cores" ipk "$@"
code=$?
if ((code == 128 + $(kill -l USR1))); then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$code"
