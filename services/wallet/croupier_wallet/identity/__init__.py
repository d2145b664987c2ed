"""People's details and secrets, which are kept outside the journal."""
