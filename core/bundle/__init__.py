"""Saving what a view shows as one archive, which opens again as a source (docs/bundles.md)."""
