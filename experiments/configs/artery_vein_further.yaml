# Lay on artery_vein.yaml, after that run and experiments/model_labels.py.
model:
  init_args:
    network: null
    weights: runs/artery_vein/version_0/checkpoints/best.ckpt
    optimisation: {lr: 0.008}
data:
  train_on:
    - {dataset: rite}
    - {dataset: hrf-av, weight: 0.8}
    - {dataset: folder, root: runs/model_labelled, weight: 1.5}
  pool_size: 70
  patches_per_image: 20
trainer:
  max_epochs: 44
