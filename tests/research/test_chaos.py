import subprocess
import sys
from pathlib import Path


def test_runs_survive_kills_within_their_caps_and_pay_for_no_recorded_call_twice(temporal_binary):
    command = [sys.executable, "-m", "benchmarks.chaos", "--kills=3", "--runs=3", "--at-once=3"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "ok no recorded call is paid twice" in done.stdout
