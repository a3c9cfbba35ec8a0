model:
  init_args: {classes: 3}
