# Lay on quality.yaml, after that run has been exported.
model:
  init_args:
    network: null
    weights: runs/quality_first.pt
    keep_statistics: false
    optimisation: {lr: 0.004}
seed_everything: 1
trainer:
  max_epochs: 10
  check_val_every_n_epoch: 10
