# Lay on artery_vein.yaml, after the run with artery_vein_further.yaml has been exported
# and has labelled the photographs again.
model:
  init_args:
    network: null
    weights: runs/artery_vein_further.pt
    keep_statistics: false
    optimisation: {lr: 0.012}
data:
  train_on:
    - {dataset: rite}
    - {dataset: hrf-av}
    - {dataset: folder, root: runs/model_labelled, weight: 0.5}
  fov_diameter: [768, 768]
  pool_size: 44
  patch_size: 256
  patches_per_image: 30
  batch_size: 5
trainer:
  max_epochs: 44
