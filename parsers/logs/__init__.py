"""Logs, and the files that jobs write."""
