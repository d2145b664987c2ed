"""What a drawing of any table holds. Presenters fill it in, and templates draw it."""
