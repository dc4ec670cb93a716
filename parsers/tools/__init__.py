"""What HTCondor's tools print."""
