# Leave STARE out of the default recipe, at a third of its length. Lay it on top:
# --config compact_default.yaml --config without_stare.yaml
model:
  init_args:
    network:
      init_args: {styles: [drive, chase, hrf]}
data:
  dataset: stare
  train_on:
    - {dataset: drive, weight: 1.5}
    - {dataset: chase, images: all}
    - {dataset: hrf, images: all, weight: 1.5}
trainer:
  max_epochs: 12
  check_val_every_n_epoch: 12
