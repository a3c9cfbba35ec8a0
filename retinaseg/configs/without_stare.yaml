# Leave STARE out of the default recipe, at a quarter of its length. Lay it on top:
# --config compact_default.yaml --config without_stare.yaml
data:
  dataset: stare
  train_on:
    - {dataset: drive, weight: 2.5}
    - {dataset: chase, images: all}
    - {dataset: hrf, images: all, weight: 1.25}
trainer:
  max_epochs: 20
  check_val_every_n_epoch: 20
