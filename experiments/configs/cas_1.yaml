model:
  init_args: {classes: 1}
