"""Questions about the past: hands, tables and reports."""
