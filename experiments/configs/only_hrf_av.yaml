# Lay on artery_vein.yaml: RITE is left out, at a quarter of the length.
data:
  dataset: rite
  train_on:
    - {dataset: hrf-av}
trainer:
  max_epochs: 12
  check_val_every_n_epoch: 12
