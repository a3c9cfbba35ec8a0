# The shipped weights `landmarks`: the disc's outline and centre, the fovea, and which eye it is.
model:
  class_path: SingleNetwork
  init_args:
    network:
      class_path: ResNet
      init_args:
        out_channels: 5
        widths: [96, 96, 96]
        ascents: 4
        encoder: resnet18/model.safetensors
    optimisation: {lr: 0.006, weight_decay: 0.05}
    loss: {dice: 0.1, grades: 0.06}
    threshold: 0.5
    flips: true
data:
  dataset: idrid
  validation_subjects: 0
  train_on:
    - {dataset: idrid, weight: 5}
    - {dataset: drishti}
    - {dataset: deepdrid, weight: 2}
  targets:
    - {name: disc}
    - {name: disc_centre, kind: point}
    - {name: fovea, kind: point}
    - {name: eye, kind: grade, classes: [left, right]}
  preprocessing: colour
  fov_diameter: [256, 256]
  sampling: whole
  narrowest: 0.55
  augmentation: strong
  pool_size: 400
  patches_per_image: 2
  batch_size: 8
  warped: 0.3
  zoom: 1.1
trainer:
  max_epochs: 40
