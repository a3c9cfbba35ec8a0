"""The errors that a user can cause and put right."""


class UserError(Exception):
    """A wrong call or wrong data. The message names the cause and the next step."""


class UnreadableImage(UserError):
    """A file or array that cannot be read as an image."""
