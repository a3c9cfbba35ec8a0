# Lay on artery_vein.yaml: HRF-AV is left out, at a quarter of the length.
data:
  dataset: hrf-av
  train_on:
    - {dataset: rite}
trainer:
  max_epochs: 12
  check_val_every_n_epoch: 12
