# The compact network on DRIVE, for a quick trial.
model:
  class_path: SingleNetwork
  init_args:
    network:
      class_path: Compact
      init_args: {widths: [32, 32, 32], block: 2}
    optimisation: {lr: 0.03, weight_decay: 0.1, norm_boost: 2, muon_momentum: 0.9}
    threshold: 0.45
    flips: true
data:
  dataset: drive
  validation_subjects: 0
  patch_size: 48
  patches_per_image: 180
  best_of: 2
  batch_size: 24
  warped: 0.3
  zoom: 1
trainer:
  max_epochs: 10
