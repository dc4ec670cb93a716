"""Joining spans into jobs and attempts."""
