# The compact network on CHASE_DB1's first 8 images.
model:
  class_path: SingleNetwork
  init_args:
    network:
      class_path: Compact
      init_args: {widths: [16, 32, 64, 80, 96]}
    optimisation: {lr: 0.02, weight_decay: 0.1}
    threshold: 0.5
    flips: true
data:
  dataset: chase
  split: 8/20
  validation_subjects: 0
  fov_diameter: [540, 540]
  patch_size: 80
  patches_per_image: 200
  batch_size: 12
  warped: 0.4
  zoom: 1.3
trainer:
  max_epochs: 26
