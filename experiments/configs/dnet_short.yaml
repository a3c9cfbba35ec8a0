# On top of dnet_drive: the 40,000 patches that dnet_stare, dnet_chase and dnet_hrf train on.
trainer:
  max_epochs: 10
