#!/usr/bin/env bash
# Training with a rank for each SLURM task. Before its time runs out, it saves and requeues itself.
# Usage: sbatch --nodes 8 --ntasks-per-node 8 --gpus-per-node 8 --cpus-per-task 4 --time 12:00:00 \
#            scripts/slurm_train.sh PRESET --out DIR --device cuda
#SBATCH --job-name=ipk-train
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=USR1@300
set -u
trap : TERM  # when preempted, stay until the ranks have saved

MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
export MASTER_ADDR MASTER_PORT=$((20000 + SLURM_JOB_ID % 10000))
cores=${SLURM_CPUS_PER_TASK:-1}
srun --cpus-per-task "$cores" bash -c '
    export RANK=$SLURM_PROCID LOCAL_RANK=$SLURM_LOCALID WORLD_SIZE=$SLURM_NTASKS
    exec ipk train "$@"' ipk "$@" --threads "$cores"
code=$?
if ((code == 128 + $(kill -l USR1))); then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$code"
