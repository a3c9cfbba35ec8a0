model:
  init_args: {classes: 2}
