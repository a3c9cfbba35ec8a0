# On top of cas_paper: a tenth of each stage's epochs, and far fewer patches in each.
model:
  init_args:
    classifier: {epochs: 12}
    pretraining: {epochs: 15}
    fine_tuning: {epochs: 15}
data:
  patches_per_image: 110
