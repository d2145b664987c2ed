"""What both games share at a table whose cards are real ones."""
