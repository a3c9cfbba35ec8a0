# Lay on landmarks.yaml: Drishti-GS is left out, at a quarter of the length.
data:
  train_on:
    - {dataset: idrid, weight: 3}
    - {dataset: deepdrid}
trainer:
  max_epochs: 10
