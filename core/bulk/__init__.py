"""A report on the whole pool from large saved logs, worked out on every core (docs/architecture.md)."""
