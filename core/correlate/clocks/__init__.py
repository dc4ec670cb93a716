"""Putting all logs on one clock."""
