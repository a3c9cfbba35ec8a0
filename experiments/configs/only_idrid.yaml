# Lay on landmarks.yaml: Drishti-GS is left out, at a third of the length.
data:
  train_on:
    - {dataset: idrid}
trainer:
  max_epochs: 8
