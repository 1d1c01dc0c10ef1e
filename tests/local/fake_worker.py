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
    orders = Path(os.environ["FAKE_WORKER_FOLDER"])
    if (orders / "crash").exists():
        sys.exit("The database is on fire.")
    if (orders / "shout").exists():
        print("x" * 12_000_000)
    if (orders / "linger").exists():
        signal.signal(signal.SIGTERM, lambda *_: (orders / "draining").touch())
    report = {"variables": settings.as_variables(), "flag": os.environ["DOGGEDLY_EMBEDDED_WORKER"]}
    if (orders / "fork").exists():
        report["child"] = subprocess.Popen(["sleep", "300"], start_new_session=True).pid
    (orders / f"{os.getpid()}.draft").write_text(json.dumps(report))
    (orders / f"{os.getpid()}.draft").rename(orders / f"{os.getpid()}.json")
    while not (orders / "draining").exists() or (orders / "linger").exists():
        time.sleep(0.05)
