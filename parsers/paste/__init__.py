"""Taking the log lines out of a saved mail, ticket or terminal session."""
