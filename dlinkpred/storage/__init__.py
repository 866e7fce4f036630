"""Files behind a path or URL, written so that a reader never sees half of one."""

from dlinkpred.storage.failures import WriteError, shown
from dlinkpred.storage.files import (
    entries,
    exists,
    is_folder,
    matches,
    move,
    nearest_folder,
    read_bytes,
    remove,
)
from dlinkpred.storage.locations import (
    Location,
    absolute,
    identity,
    is_local,
    locate,
    parent,
    same_file,
    url_of,
)
from dlinkpred.storage.publishing import replacing, write_bytes
from dlinkpred.storage.scratch import PARTIAL_PREFIX, partial_name, scratch_in, sweep, tidy

__all__ = [
    "PARTIAL_PREFIX",
    "Location",
    "WriteError",
    "absolute",
    "entries",
    "exists",
    "identity",
    "is_folder",
    "is_local",
    "locate",
    "matches",
    "move",
    "nearest_folder",
    "parent",
    "partial_name",
    "read_bytes",
    "remove",
    "replacing",
    "same_file",
    "scratch_in",
    "shown",
    "sweep",
    "tidy",
    "url_of",
    "write_bytes",
]
