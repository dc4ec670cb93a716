"""What many jobs or findings come to, taken together."""
