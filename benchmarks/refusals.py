"""How many real command lines does a forbidden list refuse without matching them?

    python -m benchmarks.refusals [--show] FILE...

Each file holds one command line per line, as a JSON string. The lines are analysed, never run.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from scopegate.core.command_line import Place
from scopegate.shell.analyse import analyse

TARGET = 0.0007
PLACE = Place(root="/srv/project", branch="work", base="main")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="print each refused line")
    options = parser.parse_args()
    total = refused = 0
    for file in options.files:
        lines = [json.loads(row) for row in file.read_bytes().splitlines()]
        reasons: Counter[str] = Counter()
        for line in lines:
            if why := analyse(line, PLACE).opaque:
                reasons[why] += 1
                if options.show:
                    print(json.dumps([why, line]))
        print(f"{file.stem}: {_share(reasons.total(), len(lines))}")
        for why, count in reasons.most_common():
            print(f"{count:6}  {why}")
        total += len(lines)
        refused += reasons.total()
    print(f"all: {_share(refused, total)}")
    return int(refused >= TARGET * total)


def _share(refused: int, total: int) -> str:
    return f"{refused} of {total} refused ({refused / max(total, 1):.3%})"


if __name__ == "__main__":
    raise SystemExit(main())
