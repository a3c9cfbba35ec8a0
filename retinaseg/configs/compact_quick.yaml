# The compact network on DRIVE, for a quick trial.
model:
  class_path: SingleNetwork
  init_args:
    network:
      class_path: Compact
      init_args: {widths: [32, 48, 64], block: 2}
    optimisation: {lr: 0.02, weight_decay: 0.1}
    threshold: 0.45
    flips: true
data:
  dataset: drive
  validation_subjects: 0
  patch_size: 48
  patches_per_image: 225
  batch_size: 24
  warped: 0.5
trainer:
  max_epochs: 10
