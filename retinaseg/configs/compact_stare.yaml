# The compact network on STARE's first 10 images.
model:
  class_path: SingleNetwork
  init_args:
    network:
      class_path: Compact
      init_args: {widths: [32, 48, 64, 80, 96]}
    optimisation: {lr: 0.02, weight_decay: 0.1}
    threshold: 0.4
    flips: true
data:
  dataset: stare
  validation_subjects: 0
  patch_size: 64
  patches_per_image: 250
  batch_size: 16
  warped: 0.6
  zoom: 1.3
trainer:
  max_epochs: 22
