"""Signed checkpoints of the journal's heads."""
