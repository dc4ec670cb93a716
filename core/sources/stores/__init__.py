"""Where a host's logs are kept."""
