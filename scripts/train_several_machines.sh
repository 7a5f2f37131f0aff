#!/usr/bin/env bash
# DD-PPO over machines that share DIR. Run it on each, with its own MACHINE, counted from 0.
# Usage: FIRST=host0 MACHINES=2 MACHINE=0 RANKS=8 scripts/train_several_machines.sh \
#            PRESET --out DIR [OPTION...]
set -euo pipefail

exec torchrun \
    --master-addr "${FIRST:?Set it to the address of machine 0}" \
    --master-port "${PORT:-29500}" \
    --nnodes "${MACHINES:?Set it to the number of machines}" \
    --node-rank "${MACHINE:?Set it to the number of this machine}" \
    --nproc-per-node "${RANKS:?Set it to the ranks on each machine}" \
    --signals-to-handle SIGTERM,SIGINT,SIGHUP,SIGUSR1 \
    -m ipk_lab train "$@"
