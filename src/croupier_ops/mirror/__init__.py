"""A floor's continuous, encrypted copy on another disk, and restoring from it."""
