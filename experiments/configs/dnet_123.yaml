model:
  init_args:
    network:
      init_args: {dilations: [1, 2, 3], msif: false}
