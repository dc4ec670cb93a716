"""What runs on a host. Standard library and Python 3.6 only: it is sent over the SSH channel as it stands."""
