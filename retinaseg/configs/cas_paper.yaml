# CAS's published schedule. Lay it on top: --config cas_drive.yaml --config cas_paper.yaml
# It took the authors 32 hours on a GPU. They name no optimiser for the U-Nets.
model:
  init_args:
    in_channels: 1
    flips: false
    classifier:
      {epochs: 120, batch_size: 100, method: sgd, lr: 0.01, final_lr: 0.0004, weight_decay: 0.0005, warmup: 0.0}
    pretraining: {epochs: 150, batch_size: 32, method: sgd, lr: 0.01, weight_decay: 0.0, warmup: 0.0}
    fine_tuning: {epochs: 150, batch_size: 32, method: sgd, lr: 0.001, weight_decay: 0.0, warmup: 0.0}
    loss: {dice: 0.0}
data:
  preprocessing: clahe
  patches_per_image: 9500
  augmentation: none
