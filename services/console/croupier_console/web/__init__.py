"""The web plumbing: requests, access, templates, languages and live streams."""
