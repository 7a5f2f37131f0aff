# IPK: MBPO, fused with a prior.
extends: pointnav/mbpo
learner: ipk
prior: pretrained
