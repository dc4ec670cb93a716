"""Transports carry bytes to and from a process on a host."""
