"""Fetching the log lines that evidence and rules need."""
