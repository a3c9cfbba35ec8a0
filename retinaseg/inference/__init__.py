"""Photograph in, findings out: the path that validation, test, predict and the API share."""
