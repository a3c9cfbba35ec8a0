# D-Net's published recipe. Lay it on top: --config dnet_drive.yaml --config dnet_paper.yaml
# The paper gives neither the penalty nor the length of training.
model:
  init_args:
    loss: {summed: true, distance: 1.0, penalty: 0.1, dice: 0.0} # 1e-5 for each pixel of a batch
    optimisation: {method: adam, lr: 1.0e-4, weight_decay: 0.0, warmup: 0.0, power: 0.9}
    threshold: 0.5
data:
  batch_size: 4
