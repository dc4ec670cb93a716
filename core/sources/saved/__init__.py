"""Saved logs: sorting files into hosts, and telling logs from mails and from everything else."""

from condortop.core.sources.saved.paths import open_paths

__all__ = ["open_paths"]
