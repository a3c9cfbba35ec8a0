# On top of dnet_drive. A crop is 16 by 16 at the bottom of D-Net, so even a dilation of 12 acts.
data:
  patch_size: 256
  patches_per_image: 4
  batch_size: 2
trainer:
  max_epochs: 6
