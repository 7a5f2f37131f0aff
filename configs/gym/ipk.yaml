# IPK on any gymnasium task with continuous actions: give --env and --prior FILE.py:FUNCTION.
extends: gym/mbpo
learner: ipk
ipk:
  budget_steps: 1000
