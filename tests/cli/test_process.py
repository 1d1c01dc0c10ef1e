"""What needs a real process: terminals, Ctrl-C and closed pipes."""

import os
import pty
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = [sys.executable, "-m", "tests.cli.fake_client"]
PROMPT = "[c]ancel the run? "


class Terminal:
    def __init__(self, *arguments):
        self.fd, theirs = pty.openpty()
        self.process = subprocess.Popen(
            [*PROGRAM, *arguments],
            stdin=theirs,
            stderr=theirs,
            stdout=subprocess.PIPE,
            env=os.environ | {"TERM": "xterm", "COLUMNS": "100"},
            # A test runner in the background passes on an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(theirs)
        self.unread = b""

    def expect(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.fd], [], [], 60)[0], self.unread
            self.unread += os.read(self.fd, 4096)
        self.unread = self.unread.partition(text.encode())[2]

    def answer(self, prompt, line):
        self.expect(prompt)
        os.write(self.fd, line.encode())

    def outcome(self):
        self.out = self.process.communicate(timeout=60)[0].decode()
        return self.process.returncode, Path("calls").read_text().strip()


@pytest.fixture
def terminal():
    opened = []

    def open_terminal(*arguments):
        opened.append(Terminal(*arguments))
        return opened[-1]

    yield open_terminal
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.fd)


@pytest.mark.parametrize(
    ("command", "advice", "calls"),
    [("research", "resume heat", "[('pause', 'heat')]"), ("watch", "watch heat", "[]")],
)
def test_ctrl_c_pauses_research_but_only_stops_watch(terminal, command, advice, calls):
    user = terminal("slow", command, "heat")
    user.expect("search: [red]frost")
    user.expect("0 sources, 7 facts, $0.00 of $1.00")
    user.process.send_signal(signal.SIGINT)
    user.expect("\x1b[?25h")  # the cursor is back
    user.expect(f"doggedly {advice}")
    assert user.outcome() == (130, calls)


@pytest.mark.parametrize(
    ("script", "new_plan"), [("review", "1. Compare"), ("same plan", "1. Read")]
)
def test_a_changed_plan_needs_approval_again(terminal, script, new_plan):
    user = terminal(script, "research", "How?", "--review-plan")
    user.answer(PROMPT, "\n")
    user.answer(PROMPT, "r\n")
    user.answer("What should change? ", "On cost\n")
    user.expect(new_plan)
    user.answer(PROMPT, "a\n")
    assert user.outcome() == (0, "[('redirect', 'heat', 'On cost', (), ()), ('resume', 'heat')]")
    assert user.out.startswith("# How do heat pumps work?")


def test_a_plan_can_be_cancelled(terminal):
    user = terminal("review", "watch", "heat")
    user.answer(PROMPT, "c\n")
    assert user.outcome() == (3, "[('cancel', 'heat')]")


def test_a_prompt_gives_way_to_a_decision_from_elsewhere(terminal):
    user = terminal("approved elsewhere", "watch", "heat")
    user.expect("The run has moved on.")
    assert user.outcome() == (0, "[]")


def test_end_of_input_decides_nothing(terminal):
    user = terminal("review", "watch", "heat")
    user.answer(PROMPT, "\x04")
    user.expect("Waiting.")
    user.process.send_signal(signal.SIGINT)
    assert user.outcome() == (130, "[]")


def test_ctrl_c_works_at_the_prompt(terminal):
    user = terminal("review", "research", "How?")
    user.expect(PROMPT)
    user.process.send_signal(signal.SIGINT)
    assert user.outcome() == (130, "[('pause', 'heat')]")


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_a_closed_stdout_ends_quietly(closed_pipe):
    command = [*PROGRAM, "done", "show", "heat"]
    done = subprocess.run(command, stdout=closed_pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_closed_stderr_does_not_cost_the_report(closed_pipe):
    command = [*PROGRAM, "done", "research", "How?"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=closed_pipe)
    assert (done.returncode, done.stdout[:5]) == (0, b"# How")


@pytest.mark.parametrize("words", [[], ["research"], ["monitor", "add"]])
def test_help_imports_nothing_heavy(words):
    command = [sys.executable, "-X", "importtime", "-m", "doggedly", *words, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "cyclopts" in imported
    assert not imported & {"temporalio", "sqlalchemy", "httpx"}
