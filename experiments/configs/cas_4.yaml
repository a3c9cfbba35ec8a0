model:
  init_args: {classes: 4}
