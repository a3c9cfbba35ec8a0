# The compact network on HRF, working at half size. It is scored at full size.
model:
  class_path: SingleNetwork
  init_args:
    network:
      class_path: Compact
      init_args: {widths: [16, 32, 64, 80, 96]}
    optimisation: {lr: 0.02, weight_decay: 0.1}
    threshold: 0.45
    flips: true
data:
  dataset: hrf
  validation_subjects: 0
  fov_diameter: [1632, 1632]
  patch_size: 96
  patches_per_image: 160
  batch_size: 8
  warped: 0.3
trainer:
  max_epochs: 34
