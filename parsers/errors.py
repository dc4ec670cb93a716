"""Mistakes in what the user typed or saved."""


class UsageError(Exception):
    """One sentence: what is wrong and what to try."""
