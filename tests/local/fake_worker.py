"""Stands in for `doggedly.worker`: it only reports the settings that it was started with."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from doggedly.settings import Settings

if __name__ == "__main__":
    settings = Settings.load()
    worker_folder = Path(os.environ["FAKE_WORKER_FOLDER"])
    if (worker_folder / "crash").exists():
        sys.exit("The database is on fire.")
    if (worker_folder / "shout").exists():
        print("x" * 12_000_000)
    if (worker_folder / "linger").exists():
        signal.signal(signal.SIGTERM, lambda *_: (worker_folder / "draining").touch())
    report = {"variables": settings.as_variables(), "flag": os.environ["DOGGEDLY_EMBEDDED_WORKER"]}
    if (worker_folder / "fork").exists():
        report["child"] = subprocess.Popen(["sleep", "300"], start_new_session=True).pid
    (worker_folder / f"{os.getpid()}.draft").write_text(json.dumps(report))
    (worker_folder / f"{os.getpid()}.draft").rename(worker_folder / f"{os.getpid()}.json")
    while not (worker_folder / "draining").exists() or (worker_folder / "linger").exists():
        time.sleep(0.05)
