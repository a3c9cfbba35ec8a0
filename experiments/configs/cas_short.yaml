# On top of cas_drive. The classes share fine-tuning's patches, so their number changes no budget.
model:
  init_args:
    classifier: {epochs: 2}
    pretraining: {epochs: 5}
    fine_tuning: {epochs: 2}
