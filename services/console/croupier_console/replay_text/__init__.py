"""A finished hand in the reader's language: a line for each step, and its arithmetic."""
