"""Rules about a daemon."""
