"""The audit that follows a running floor."""
