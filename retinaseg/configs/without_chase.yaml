# Leave CHASE out of the default recipe, at a fifth of its length. Lay it on top:
# --config compact_default.yaml --config without_chase.yaml
data:
  dataset: chase
  train_on:
    - {dataset: drive, weight: 2}
    - {dataset: stare, images: all}
    - {dataset: hrf, images: all, weight: 1.25}
trainer:
  max_epochs: 16
  check_val_every_n_epoch: 16
