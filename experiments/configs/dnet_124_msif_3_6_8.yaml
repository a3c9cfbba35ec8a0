model:
  init_args:
    network:
      init_args: {dilations: [1, 2, 4], msif: true, msif_rates: [3, 6, 8]}
