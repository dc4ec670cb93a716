"""Rules about one job or one of its attempts."""
