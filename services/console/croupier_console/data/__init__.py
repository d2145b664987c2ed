"""What the pages read from the other services."""
