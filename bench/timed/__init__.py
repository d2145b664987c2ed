"""What the row `timings` goes through, and how each kind of thing is timed."""
