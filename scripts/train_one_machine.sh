#!/usr/bin/env bash
# DD-PPO on this machine, with a rank for each GPU, or without GPUs for each core.
# Usage: scripts/train_one_machine.sh PRESET --out DIR [OPTION...]
set -euo pipefail

gpus=$(python -c "import torch; print(torch.cuda.device_count())")
if ((gpus)); then
    ranks=(--device cuda --workers "$gpus")
else
    ranks=(--workers "$(nproc)")
fi
exec ipk train "${1:?Name a preset}" "${ranks[@]}" "${@:2}"
