#!/usr/bin/env python3
"""Print a unity build's compile_commands.json with a command for each file of each batch.

usage: .ci/unbatch.py BUILD
"""

import json
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path


def single_commands(build: Path) -> Iterator[dict[str, str | list[str]]]:
    for entry in json.loads((build / "compile_commands.json").read_text()):
        batch = Path(entry["file"])
        if batch.parent.name != "Unity":
            continue
        for source in re.findall(r'#include "(.*)"', batch.read_text()):
            words = [
                source if word == str(batch) else word for word in shlex.split(entry["command"])
            ]
            yield {"directory": entry["directory"], "file": source, "arguments": words}


if __name__ == "__main__":
    json.dump(list(single_commands(Path(sys.argv[1]))), sys.stdout, indent=2)
