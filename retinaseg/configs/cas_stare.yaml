# CAS on STARE's first 10 images: every stage in one fit.
model:
  class_path: StagedCAS
  init_args:
    classes: 3
    classifier: {epochs: 6, lr: 0.02, weight_decay: 0.05}
    pretraining: {epochs: 34, lr: 0.02, weight_decay: 0.05}
    fine_tuning: {epochs: 5, lr: 0.002, weight_decay: 0.0}
    loss: {dice: 0.5}
    threshold: 0.5
data:
  dataset: stare
  validation_subjects: 0
  fov_diameter: [540, 540] # DRIVE's scale, which the paper's width thresholds belong to
  preprocessing: clahe
  patches_per_image: 500
  batch_size: 16
  warped: 0.3
