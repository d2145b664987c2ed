"""The loop that runs commands against the books and commits their entries."""
