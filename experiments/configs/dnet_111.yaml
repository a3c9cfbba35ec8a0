model:
  init_args:
    network:
      init_args: {dilations: [1, 1, 1], msif: false}
