"""Running a floor: local supervision, backups and deployment secrets. It prints nothing."""
