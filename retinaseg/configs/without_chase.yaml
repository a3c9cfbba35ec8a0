# Leave CHASE_DB1 out of the default recipe, at a third of its length. Lay it on top:
# --config compact_default.yaml --config without_chase.yaml
model:
  init_args:
    network:
      init_args: {styles: [drive, stare, hrf]}
data:
  dataset: chase
  train_on:
    - {dataset: drive, weight: 1.5}
    - {dataset: stare, images: all}
    - {dataset: hrf, images: all, weight: 1.5}
trainer:
  max_epochs: 12
  check_val_every_n_epoch: 12
