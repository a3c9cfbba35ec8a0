# Fine-tune the default weights on your own labelled images:
#   retinaseg fit --config finetune.yaml --data.root FOLDER
model:
  class_path: SingleNetwork
  init_args:
    weights: default
    optimisation: {lr: 0.003, weight_decay: 0.0}
data:
  dataset: folder
  validation_subjects: 0 # with few images, each one counts
  pool_size: 16
  patch_size: 64
  patches_per_image: 100
  batch_size: 16
trainer:
  max_epochs: 10
