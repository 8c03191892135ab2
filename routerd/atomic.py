"""Writing a file in one step."""

import os
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """Whenever the process is killed or the disk fills up, the file is complete or as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
