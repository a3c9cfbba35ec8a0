"""Arguments, dispatch and messages."""
