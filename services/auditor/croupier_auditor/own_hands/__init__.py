"""A player's own hands as Open Hand History, the JSON format that trackers import."""
