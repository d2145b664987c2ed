"""The services of a floor. Each is the package `croupier_NAME`, with `service.serve(host)`."""

# They stop in the reverse order, so the wallet outlasts the last hand, and the auditor's last
# checkpoint covers everything.
SERVICES = ("evaluator", "auditor", "wallet", "dealer", "console")
# The database role of the archiver is `croupier_archiver`. It alone may delete from the journal.
ARCHIVER = "archiver"
