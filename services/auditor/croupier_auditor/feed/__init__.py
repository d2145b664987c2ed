"""The feed for a data warehouse: the whole journal, without its secrets."""
