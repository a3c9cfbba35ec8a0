# The compact network on DRIVE. These are the shipped weights `compact-drive`.
model:
  class_path: SingleNetwork
  init_args:
    network:
      class_path: Compact
      init_args: {widths: [32, 64, 96, 128]}
    optimisation: {lr: 0.02, weight_decay: 0.1}
    threshold: 0.45
    flips: true
data:
  dataset: drive
  validation_subjects: 0
  patch_size: 64
  patches_per_image: 200
  batch_size: 16
  warped: 0.35
trainer:
  max_epochs: 42
