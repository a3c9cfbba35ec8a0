# CAS on DRIVE: every stage in one fit. These are the shipped weights `cas-drive`.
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
  dataset: drive
  validation_subjects: 0
  preprocessing: clahe
  patches_per_image: 250
  batch_size: 16
  warped: 0.3
