"""The errors that are the user's to fix."""


class UserError(Exception):
    """A bad config, input or set-up. The command line prints the message alone and exits 2."""
