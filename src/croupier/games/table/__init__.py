"""A table, whatever its game: seats, chips, clocks and supervisors' orders."""
