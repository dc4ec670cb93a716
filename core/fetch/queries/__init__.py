"""Asking live hosts what their logs do not say."""
