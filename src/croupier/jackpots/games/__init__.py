"""Each game's jackpot. Code outside this folder finds one in `registry`, and asks it."""
