"""Jobs that go by several ids, and jobs that run inside pilots."""
