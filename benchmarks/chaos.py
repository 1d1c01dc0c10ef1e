"""Kills the worker, the Temporal server or both while runs are open and the providers misbehave.

Usage: python -m benchmarks.chaos [--kills 200] [--runs 50] [--at-once 16] [--seed 1] [--keep DIR]
"""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path

from testkit.chaos import main

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200, help="at least this many at random")
    parser.add_argument("--runs", type=int, default=50, help="at least this many")
    parser.add_argument("--at-once", type=int, default=16, help="runs open at a time")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder for the databases and logs")
    arguments = parser.parse_args()
    if arguments.keep:
        arguments.keep.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not asyncio.run(main(arguments, arguments.keep or Path(scratch))))
