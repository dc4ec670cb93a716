"""How each daemon is found to be up and not working."""
