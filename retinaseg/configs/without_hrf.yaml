# Leave HRF out of the default recipe, at a quarter of its length. Lay it on top:
# --config compact_default.yaml --config without_hrf.yaml
data:
  dataset: hrf
  train_on:
    - {dataset: drive, weight: 2.5}
    - {dataset: stare, images: all}
    - {dataset: chase, images: all}
trainer:
  max_epochs: 20
  check_val_every_n_epoch: 20
