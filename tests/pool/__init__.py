"""A throwaway six-host HTCondor pool in Linux namespaces. See README.md."""
