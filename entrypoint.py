"""The GitHub Action's entry point. Start it with `python -I`, so that the workspace is not code."""

import gc
import io
import os
import sys


def run() -> int:
    gc.disable()  # a short run that makes few cycles; collecting would only slow the imports
    # Isolated mode also leaves this file's own folder off the import path.
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        from scopegate.action.main import main

        return main(os.environ)
    except Exception as error:
        # Nothing that redacts or escapes may be at hand, so the error's own text stays out.
        print(f"::error title=scopegate::Could not check: internal_error ({type(error).__name__})")
        return 2


if __name__ == "__main__":
    sys.exit(run())
