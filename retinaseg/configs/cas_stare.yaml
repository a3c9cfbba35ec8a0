# CAS on STARE's first 10 images: every stage in one fit.
model:
  class_path: StagedCAS
  init_args:
    classes: 3
    width_thresholds: [3.6, 6] # the paper's, from DRIVE's scale to STARE's
    in_channels: 4
    classifier: {epochs: 6, lr: 0.02, weight_decay: 0.05}
    pretraining: {epochs: 34, lr: 0.02, weight_decay: 0.05}
    fine_tuning: {epochs: 5, lr: 0.002, weight_decay: 0.0}
    loss: {dice: 0.5}
    threshold: 0.32 # the best on three validation images, for a short run of the U-Net
    flips: true
data:
  dataset: stare
  validation_subjects: 0
  preprocessing: relative # ahead of the paper's `clahe` on validation images
  patches_per_image: 500
  batch_size: 16
  warped: 0.3
