"""What the index, the reports and the exports need from each game, in one module for each."""
