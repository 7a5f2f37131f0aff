# IPK with the best settings found. In PointNav the model costs time and adds nothing.
extends: pointnav/ipk_paper
ipk:
  use_model: false
