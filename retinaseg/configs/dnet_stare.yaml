# D-Net on STARE's first 10 images.
model:
  class_path: SingleNetwork
  init_args:
    network:
      class_path: DNet
      init_args: {dilations: [1, 2, 4], msif: true, msif_rates: [3, 6, 12]}
    loss: {distance: 0.25, dice: 0.25}
    optimisation: {method: muon, lr: 0.02, weight_decay: 0.1}
    threshold: 0.45
    flips: true
data:
  dataset: stare
  validation_subjects: 0 # the recipe and threshold are frozen, so every training image trains
  patch_size: 96
  patches_per_image: 100
  batch_size: 8
  warped: 0.6
  zoom: 1.3
trainer:
  max_epochs: 24
