"""The entry point. It imports late, so that Ctrl-C during the imports is handled like any other."""

import io
import os
import sys

from routerd.support.collector import collect_seldom
from routerd.support.errors import InputError, RunError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal lacks must not cost a result.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Each saves a tenth of a short command. Imports leave next to no garbage, and the threads that numpy and
    # SciPy start would spin for a while before they sleep.
    collect_seldom()
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # as a power of 2, in cycles
    try:
        from routerd.cli.commands import app

        app(prog_name="routerd")
    except (InputError, RunError) as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
    except MemoryError:
        sys.exit("routerd ran out of memory. Use fewer routers or pairs, shorter queues, or less traffic.")
