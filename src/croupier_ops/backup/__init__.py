"""Taking a backup of a floor, and restoring one."""
