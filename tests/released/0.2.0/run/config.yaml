# lightning.pytorch==2.6.6
seed_everything: 0
trainer:
  accelerator: cpu
  strategy: auto
  devices: 1
  num_nodes: 1
  precision: 32-true
  logger: null
  callbacks: null
  fast_dev_run: false
  max_epochs: 3
  min_epochs: null
  max_steps: -1
  min_steps: null
  max_time: null
  limit_train_batches: null
  limit_val_batches: null
  limit_test_batches: null
  limit_predict_batches: null
  overfit_batches: 0.0
  val_check_interval: null
  check_val_every_n_epoch: 1
  num_sanity_val_steps: 0
  log_every_n_steps: null
  enable_checkpointing: null
  enable_progress_bar: null
  enable_model_summary: false
  accumulate_grad_batches: 1
  gradient_clip_val: null
  gradient_clip_algorithm: null
  deterministic: null
  benchmark: null
  inference_mode: true
  use_distributed_sampler: false
  profiler: null
  detect_anomaly: false
  barebones: false
  plugins: null
  sync_batchnorm: false
  reload_dataloaders_every_n_epochs: 0
  default_root_dir: runs
  enable_autolog_hparams: true
  model_registry: null
model:
  class_path: retinaseg.training.single.SingleNetwork
  init_args:
    network:
      class_path: retinaseg.networks.Compact
      init_args:
        channels: 4
        widths:
        - 8
        - 8
    weights: null
    loss:
      dice: 0.25
      distance: 0.0
      penalty: 0.0
      centreline: 0.0
    optimisation:
      method: muon
      lr: 0.1
      final_lr: 0.0
      weight_decay: 0.01
      warmup: 0.03
      power: 1.0
    threshold: null
    flips: false
    shrink_above: null
    enlarge_below: 0.0
    odds_by_diameter: null
    red_in_grey: 1.0
data:
  dataset: drive
  root: null
  split: null
  validation_subjects: 2
  train_on: null
  preprocessing: relative
  fov_diameter: null
  patch_size: 48
  patches_per_image: 24
  pool_size: null
  batch_size: 8
  augmentation: mild
  warped: 0.5
  zoom: 1.2
  num_workers: null
ckpt_path: null
