"""Links carry requests to a probe, and its frames back."""
