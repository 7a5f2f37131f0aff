# M-DSAC with faster targets, and no clip that would hide collisions from the styles.
extends: tracking/mdsac_paper
steps: 400_000
sac:
  gamma: 0.98
  tau: 0.01
  start_temperature: 0.02
mdsac:
  clip: 30
