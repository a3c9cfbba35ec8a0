# Lay on landmarks.yaml, after that run has been exported.
model:
  init_args:
    network: null
    weights: runs/landmarks_first.pt
    keep_statistics: false
    optimisation: {lr: 0.004}
data:
  patches_per_image: 3
seed_everything: 1
trainer:
  max_epochs: 30
