"""The plain reads of the journal, which several modules make."""

COLUMNS = "log, position, stream, version, kind, time_ms, request, body, private, hash"

OF_LOG = f"""
    SELECT {COLUMNS} FROM croupier.journal WHERE log = %s AND position > %s
    ORDER BY position LIMIT %s
"""
OF_STREAM = f"""
    SELECT {COLUMNS} FROM croupier.journal WHERE stream = %s AND stream <> log AND version > %s
    ORDER BY version LIMIT %s
"""
LAST_POSITION = "SELECT coalesce(max(position), 0) FROM croupier.journal WHERE log = %s"
ACKNOWLEDGEMENTS = """
    SELECT * FROM croupier.journal WHERE log = 'audit' AND kind = 'findings_acknowledged'
    ORDER BY position
"""
AT = f"""
    SELECT {COLUMNS} FROM unnest(%s::text[], %s::bigint[]) AS place (log, position)
    JOIN croupier.journal USING (log, position) ORDER BY log, position
"""
OF_STREAMS = f"""
    SELECT entry.* FROM unnest(%s::text[], %s::bigint[]) AS sought (name, after), LATERAL (
        SELECT {COLUMNS} FROM croupier.journal
        WHERE stream = name AND stream <> log AND version > after ORDER BY version LIMIT %s
    ) AS entry
"""
ARCHIVED_STREAMS = """
    SELECT name FROM unnest(%s::text[], %s::bigint[]) AS sought (name, after)
    WHERE EXISTS (SELECT FROM croupier.archive_streams WHERE stream = name AND last_version > after)
"""
