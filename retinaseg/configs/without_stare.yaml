# Leave STARE out of the default recipe, at a fifth of its length. Lay it on top:
# --config compact_default.yaml --config without_stare.yaml
data:
  dataset: stare
  train_on:
    - {dataset: drive, weight: 2}
    - {dataset: chase, images: all}
    - {dataset: hrf, images: all, weight: 1.25}
trainer:
  max_epochs: 16
  check_val_every_n_epoch: 16
