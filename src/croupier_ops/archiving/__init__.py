"""The archiver, which moves old history out of Postgres and into files."""
