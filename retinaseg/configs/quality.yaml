# The shipped weights `quality`: the graders' verdicts, and what kind of picture it is.
model:
  class_path: SingleNetwork
  init_args:
    network:
      class_path: ResNet
      init_args:
        out_channels: 9
        blocks: 5
        widths: [64, 64]
        ascents: 0
        decoder: 64
        encoder: resnet18/model.safetensors
    optimisation: {lr: 0.008, weight_decay: 0.05}
    flips: true
data:
  dataset: deepdrid
  validation_subjects: 30
  train_on:
    - {dataset: deepdrid, weight: 24}
    - {dataset: idrid, weight: 5}
    - {dataset: drishti}
    - {dataset: drive}
    - {dataset: stare}
    - {dataset: chase}
    - {dataset: hrf}
  targets:
    - {name: overall, kind: grade, classes: [bad, good]}
    - {name: clarity, kind: grade, classes: [poor, fair]}
    - {name: picture, kind: grade, classes: [fundus, other, ultra_wide, negative, swapped]}
  preprocessing: colour
  fov_diameter: [256, 256]
  sampling: whole
  narrowest: 0.7
  pool_size: 800
  patches_per_image: 1
  batch_size: 16
  warped: 0
trainer:
  max_epochs: 28
  check_val_every_n_epoch: 28
