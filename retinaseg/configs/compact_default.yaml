# The shipped weights `default`: one network for many cameras. To add your own images, copy
# this file and list {dataset: folder, root: PATH} under train_on.
model:
  class_path: SingleNetwork
  init_args:
    network:
      class_path: Compact
      init_args:
        in_channels: 3
        widths: [32, 48, 64, 80, 96]
        block: 2
        styles: [drive, stare, chase, hrf]
    optimisation: {lr: 0.02, weight_decay: 0.1}
    loss: {centreline: 0.08}
    consistency: 3
    threshold: 0.5
    flips: false
    least_piece: 80
data:
  dataset: drive
  validation_subjects: 0
  train_on:
    - {dataset: drive, weight: 1.5}
    - {dataset: stare, images: all}
    - {dataset: chase, images: all}
    - {dataset: hrf, images: all, weight: 1.5}
  preprocessing: red_green
  fov_diameter: [896, 896]
  augmentation: strong
  pool_size: 24
  patch_size: 128
  patches_per_image: 100
  batch_size: 8
  copies: 2
  warped: 0.3
trainer:
  max_epochs: 36
