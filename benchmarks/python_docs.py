"""Times five questions over Python's HTML documentation, in extractive mode, from a new home.

Usage: python benchmarks/python_docs.py FOLDER [REPORTS_FOLDER]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from doggedly.local.state import StackFolder

QUESTIONS = (
    "How do I cancel an asyncio task after a timeout?",
    "How can I cache the results of a function?",
    "What is the difference between a shallow copy and a deep copy?",
    "How do I make a dataclass immutable?",
    "How do I run a shell command and capture its output?",
)


def main(folder: str, reports: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"DOGGEDLY_HOME": home, "LLM_MODEL": "none"}
        doggedly = [sys.executable, "-m", "doggedly"]
        try:
            for number, question in enumerate(QUESTIONS, 1):
                output = Path(reports or home, f"{number}.md")
                command = [*doggedly, "research", question, "--source", folder, "-o", str(output)]
                started = time.monotonic()
                subprocess.run(command, env=environment, capture_output=True, check=True)
                print(f"{time.monotonic() - started:5.1f} s  {question}")
            worker = psutil.Process(StackFolder(Path(home, "stack")).read().worker_pid)
            memory = sum(each.memory_info().rss for each in [worker, *worker.children(True)])
            print(f"{memory / 1e6:5.0f} MB worker, resident")
        finally:
            subprocess.run([*doggedly, "down"], env=environment, capture_output=True, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
