"""What tests of backups share."""

from zipfile import ZIP_DEFLATED, ZipFile

from croupier_ops.backup.backup_key import PASSPHRASE_VARIABLE

PASSPHRASE = "correct horse battery staple"
# For `croupier(..., **UNLOCKED)`.
UNLOCKED = {PASSPHRASE_VARIABLE: PASSPHRASE}


def rewritten(source, out, change):
    """A copy of a ZIP file, after `change` has had its members as a dict."""
    with ZipFile(source) as original:
        members = {name: original.read(name) for name in original.namelist()}
    change(members)
    with ZipFile(out, "w", ZIP_DEFLATED) as copy:
        for name, content in members.items():
            copy.writestr(name, content)
    return out
