"""Rules about an execute host and its slots."""
