# D-Net on the first five images of each kind in HRF.
model:
  class_path: SingleNetwork
  init_args:
    network:
      class_path: DNet
      init_args: {dilations: [1, 2, 4], msif: true, msif_rates: [3, 6, 12]}
    loss: {distance: 0.25, dice: 0.25}
    optimisation: {method: muon, lr: 0.02, weight_decay: 0.1}
    threshold: 0.45
data:
  dataset: hrf
  validation_subjects: 0 # the recipe and threshold are frozen, so every training image trains
  fov_diameter: [1024, 1024] # a third of its own scale, so that a patch holds more context
  patch_size: 48
  patches_per_image: 267
  batch_size: 32
  warped: 0.5
trainer:
  max_epochs: 10
