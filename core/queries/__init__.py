"""What can be asked of a live host, with a module for each family of queries. `sources/runner.py` does the asking."""
