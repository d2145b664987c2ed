"""An export as a floor that can be read, with no server."""
