"""Rules about a DAG and its nodes."""
