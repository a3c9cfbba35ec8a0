# The shipped weights `artery-vein`, which name the pixels of any vessel mask.
model:
  class_path: SingleNetwork
  init_args:
    network:
      class_path: Compact
      init_args: {out_channels: 3, widths: [24, 40, 64, 80, 80, 80], block: 2}
    optimisation: {lr: 0.02, weight_decay: 0.1}
    loss: {dice: 0.0, background: 0.03}
    flips: true
data:
  dataset: rite
  validation_subjects: 0
  train_on:
    - {dataset: rite}
    - {dataset: hrf-av}
  targets:
    - {name: artery_vein, kind: classes, classes: [background, artery, vein]}
  preprocessing: relative
  fov_diameter: [576, 576]
  augmentation: strong
  pool_size: 35
  patch_size: 192
  patches_per_image: 40
  batch_size: 6
  warped: 0.6
trainer:
  max_epochs: 48
