"""The part of an archive file that holds the audit's state at the file's end."""

from pydantic import TypeAdapter

from croupier.typed_json import BYTES_AS_BASE64
from croupier_auditor.checks.saved_audit import SavedAudit
from croupier_auditor.index.batch import LAYOUT

# A state of another layout has another name. The audit then starts from the first entry.
STATE_PART = f"audit/{LAYOUT}"
# In a tuple, since pydantic takes no settings for a dataclass itself.
STATE_JSON = TypeAdapter(tuple[SavedAudit], config=BYTES_AS_BASE64)
