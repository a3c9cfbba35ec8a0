# Leave HRF out of the default recipe, at a third of its length. Lay it on top:
# --config compact_default.yaml --config without_hrf.yaml
model:
  init_args:
    network:
      init_args: {styles: [drive, stare, chase]}
data:
  dataset: hrf
  train_on:
    - {dataset: drive, weight: 1.5}
    - {dataset: stare, images: all}
    - {dataset: chase, images: all}
trainer:
  max_epochs: 12
  check_val_every_n_epoch: 12
