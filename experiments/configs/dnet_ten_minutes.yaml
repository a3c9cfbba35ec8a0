# On top of dnet_paper.
data:
  patches_per_image: 40
trainer:
  max_epochs: 21
