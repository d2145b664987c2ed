"""The web plumbing: requests, access, sessions, templates and live streams."""
