# Lay on landmarks.yaml, after that run.
model:
  init_args:
    network: null
    weights: runs/landmarks/version_0/checkpoints/best.ckpt
    keep_statistics: false
    optimisation: {lr: 0.004}
data:
  patches_per_image: 3
seed_everything: 1
trainer:
  max_epochs: 30
