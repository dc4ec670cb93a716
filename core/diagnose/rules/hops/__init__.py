"""Rules about jobs that are handed on to another queue, or run in a pilot or another pool."""
