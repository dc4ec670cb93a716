"""Logs that were shipped to OpenSearch (docs/opensearch.md). The cluster does the searching."""

SCHEMES = ("opensearch://", "opensearch+http://")
