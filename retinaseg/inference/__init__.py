"""Image in, result out: the path that validation, test, predict and the API share."""
