"""The plain reads of the journal, which both of its readers make."""

COLUMNS = "log, position, stream, version, kind, time_ms, request, body, private, hash"

OF_LOG = f"""
    SELECT {COLUMNS} FROM croupier.journal WHERE log = %s AND position > %s
    ORDER BY position LIMIT %s
"""
OF_STREAM = f"""
    SELECT {COLUMNS} FROM croupier.journal WHERE stream = %s AND stream <> log AND version > %s
    ORDER BY version LIMIT %s
"""
AT = f"""
    SELECT {COLUMNS} FROM unnest(%s::text[], %s::bigint[]) AS place (log, position)
    JOIN croupier.journal USING (log, position) ORDER BY log, position
"""
