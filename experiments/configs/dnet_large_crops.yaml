# On top of dnet_drive. A crop is 16 by 16 at the bottom of D-Net, so even a dilation of 12 acts.
model:
  init_args:
    network:
      init_args: {start_at_centre: false}
data:
  validation_subjects: 3
  patch_size: 256
  patches_per_image: 12
  batch_size: 2
trainer:
  max_epochs: 10
