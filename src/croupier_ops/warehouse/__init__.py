"""The feed as Parquet files."""
