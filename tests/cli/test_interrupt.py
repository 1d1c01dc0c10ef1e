"""Ctrl-C on the real command."""

import asyncio
import os
import signal
import sys

from testkit.lab import PATIENCE_SECONDS
from testkit.pages import ANSWER, QUESTION
from testkit.steering import Hold, at_rest, paid_requests


async def test_ctrl_c_pauses_the_run_and_the_printed_command_resumes_it(lab, temporal_address):
    def doggedly(*arguments):
        return asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "doggedly", *arguments),
            env={**os.environ, **lab.variables, "TEMPORAL_ADDRESS": temporal_address},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            # A shell starts a background job with SIGINT ignored, and children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    hold = Hold(lab, "reason")
    await lab.start_worker()
    async with asyncio.timeout(PATIENCE_SECONDS):
        research = await doggedly("research", QUESTION, "--id", "interrupted")
        await hold.reached()
        research.send_signal(signal.SIGINT)
        output, said = await research.communicate()
        assert (research.returncode, output) == (130, b"")
        assert b"doggedly resume interrupted" in said and b"Traceback" not in said

        before = paid_requests(lab)
        hold.release()
        await at_rest(lab, "interrupted")
        assert (await lab.client.status("interrupted")).state == "paused"
        assert paid_requests(lab) == before

        resume = await doggedly("resume", "interrupted")
        await resume.communicate()
        assert resume.returncode == 0
    assert (await lab.result("interrupted")).answer == ANSWER
    assert len(lab.calls("reason")) == 1
