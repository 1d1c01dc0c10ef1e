import asyncio
import subprocess
import sys
import time

import psutil
import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.readers import limits, parsers
from doggedly.readers.parsers import ReaderPool

URL = "https://example.com/"


def parser_processes(parent=None):
    children = psutil.Process(parent).children()
    alive = (child for child in children if child.status() != psutil.STATUS_ZOMBIE)
    return [child for child in alive if "readers.child" in " ".join(child.cmdline())]


@pytest.fixture
async def pool():
    pool = ReaderPool(2)
    yield pool
    await pool.close()
    assert not parser_processes()


async def test_processes_start_when_needed_and_are_reused(pool):
    assert not parser_processes()
    assert (await pool.read(b"# One", url=URL)).title == "One"
    with pytest.raises(DoggedlyError, match="empty") as raised:
        await pool.read(b"", url=URL)
    assert raised.value.kind is ErrorKind.UNREADABLE
    (first,) = parser_processes()
    await asyncio.gather(*(pool.read(b"Two.", url=URL) for _ in range(4)))
    assert first in parser_processes()
    assert len(parser_processes()) == 2


async def stuck_read(pool):
    await pool.read(b"Start.", url=URL)
    (process,) = parser_processes()
    process.suspend()
    reading = asyncio.create_task(pool.read(b"Stuck. " * 100_000, url=URL))
    await asyncio.sleep(0.2)
    return process, reading


async def test_a_crash_costs_one_document_and_holds_up_no_other(pool):
    process, reading = await stuck_read(pool)
    assert (await pool.read(b"Beside.", url=URL)).text == "Beside."
    process.kill()
    with pytest.raises(DoggedlyError, match="crashed"):
        await reading
    assert (await pool.read(b"After.", url=URL)).text == "After."


async def test_a_hang_costs_one_document(pool, monkeypatch):
    await pool.read(b"Start.", url=URL)
    parser_processes()[0].suspend()
    with monkeypatch.context() as patch:
        patch.setattr(limits, "SECONDS_A_DOCUMENT", 0.02)
        with pytest.raises(DoggedlyError, match="without getting further"):
            await pool.read(b"Stuck.", url=URL)
    assert (await pool.read(b"After.", url=URL)).text == "After."


@pytest.fixture
def reading_by(monkeypatch):
    """Has parser processes run some lines of Python before they read a document."""

    def patch(*lines):
        program = (
            "import sys, time; sys.path[:] = sys.argv[1:]\n"
            "import doggedly.readers.child as child, doggedly.readers.progress as progress\n"
            "def work(seconds):\n"
            "    end = time.process_time() + seconds\n"
            "    while time.process_time() < end: pass\n"
            "def read(data, real=child.read_document, **about):\n"
            "    if data == b'Hard.':\n"
            + "".join(f"        {line}\n" for line in lines)
            + "    return real(data, **about)\n"
            "child.read_document = read; child.serve()"
        )
        monkeypatch.setattr(parsers, "_PROGRAM", program)

    return patch


async def hard_read(pool, monkeypatch, **lowered):
    await pool.read(b"Start.", url=URL)
    with monkeypatch.context() as patch:
        for name, value in lowered.items():
            patch.setattr(limits, name, value)
        return await pool.read(b"Hard.", url=URL)


@pytest.mark.parametrize(
    ("code", "lowered", "cause"),
    [
        ("work(1000)", {"SECONDS_A_DOCUMENT": 0.2, "CLOCK_FACTOR": 1000}, "processor time"),
        ("while True: work(0.01); progress.advance()", {"MOST_SECONDS": 0.3}, "processor time"),
        ("kept = b'x' * 400_000_000; work(1000)", {"MOST_MEMORY": 3e8}, "0.3 GB of memory"),
        ("raise MemoryError", {}, "more memory than there is"),
    ],
)
async def test_a_parser_over_a_limit_costs_one_document(
    pool, monkeypatch, reading_by, code, lowered, cause
):
    reading_by(code)
    with pytest.raises(DoggedlyError, match=cause):
        await hard_read(pool, monkeypatch, **lowered)
    assert (await pool.read(b"After.", url=URL)).text == "After."


@pytest.mark.parametrize(
    "code", ["for _ in range(20): work(0.05); progress.advance()", "time.sleep(1)"]
)
async def test_neither_many_pages_nor_waiting_for_the_processor_use_up_the_time(
    pool, monkeypatch, reading_by, code
):
    reading_by(code)
    document = await hard_read(pool, monkeypatch, SECONDS_A_DOCUMENT=0.4, CLOCK_FACTOR=1000)
    assert document.text == "Hard."


async def test_a_cancelled_read_frees_its_parser(pool):
    process, reading = await stuck_read(pool)
    reading.cancel()
    while process in parser_processes():
        await asyncio.sleep(0.05)
    assert (await pool.read(b"After.", url=URL)).text == "After."


async def test_a_text_on_one_long_line_is_read(pool):
    line = "The ferry leaves at nine. " * 40_000
    assert (await pool.read(line.encode(), url=URL)).text == line.strip()


async def test_closing_does_not_blame_the_document_in_flight(pool):
    _, reading = await stuck_read(pool)
    await pool.close()
    with pytest.raises(DoggedlyError) as raised:
        await reading
    assert raised.value.kind is ErrorKind.UNAVAILABLE


def test_an_unguarded_script_runs_once_and_leaves_no_process_when_killed(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import asyncio\n"
        "from doggedly.readers.parsers import ReaderPool\n"
        "open('runs', 'a').write('x')\n"
        "pool = ReaderPool(1)\n"
        "print(asyncio.run(pool.read(b'Hello.', url='')).text, flush=True)\n"
        "input()\n"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, script], **pipes) as parent:
        assert parent.stdout.readline() == b"Hello.\n"
        (child,) = parser_processes(parent.pid)
        parent.kill()
    assert (tmp_path / "runs").read_text() == "x"
    deadline = time.monotonic() + 20
    try:
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    except psutil.NoSuchProcess:
        pass
