# The shipped weights `default`: one network for many cameras. To add your own images, copy
# this file and list {dataset: folder, root: PATH} under train_on.
model:
  class_path: SingleNetwork
  init_args:
    network:
      class_path: Compact
      init_args: {in_channels: 3, widths: [16, 48, 64, 80, 96]}
    optimisation: {lr: 0.02, weight_decay: 0.1}
    threshold: 0.5
    flips: false
    shrink_above: 600
    enlarge_below: 572
    odds_by_diameter: [[540, 1.6], [660, 1], [920, 0.4]]
    red_in_grey: 0.4
data:
  dataset: drive
  validation_subjects: 0
  train_on:
    - {dataset: drive, weight: 2.5}
    - {dataset: stare, images: all}
    - {dataset: chase, images: all}
    - {dataset: hrf, images: all, weight: 1.25}
  preprocessing: red_green
  fov_diameter: [512, 1024]
  augmentation: strong
  pool_size: 30
  patch_size: 96
  patches_per_image: 64
  batch_size: 8
  warped: 0.1
trainer:
  max_epochs: 80
