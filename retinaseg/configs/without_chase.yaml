# Leave CHASE out of the default recipe, at three fifths of its length. Lay it on top:
# --config compact_default.yaml --config without_chase.yaml
data:
  dataset: chase
  train_on:
    - {dataset: drive, weight: 2.5}
    - {dataset: stare, images: all}
    - {dataset: hrf, images: all, weight: 1.25}
trainer:
  max_epochs: 48
  check_val_every_n_epoch: 48
