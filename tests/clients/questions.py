"""Confirmation, consent and roots, with the fixture plugin.

Usage: questions.py BERTH MODE ROOT
"""

import asyncio
import sys

from assistant import Assistant


async def main(berth, mode, root):
    async with Assistant(berth, mode, root=root) as assistant:
        assert (await assistant.call("probe", "project"))["root"] == root

        # The action runs once, however many requests the question takes.
        assert await assistant.call("probe", "ask") == {"attempts": 1}
        assert assistant.questions == ["Probe it?"]
        for assistant.answer in ["decline", "cancel"]:
            assert (await assistant.fail("probe", "ask"))["kind"] == "denied"
        await assistant.call("probe", "ask", confirm=True)

        # No argument stands in for a person, who is asked once.
        refused = await assistant.fail("probe", "ask", name="a", confirm=True)
        assert "berth allow" in refused["fix"], refused
        assistant.answer, assistant.questions = "accept", []
        for _ in range(2):
            await assistant.call("probe", "ask", name="a")
        assert assistant.questions == ["Berth's `probe` plugin asks: Probe a?"]

        # A job's question reaches whoever waits for it.
        await assistant.call("probe", "ask", name="b", **{"async": True})
        assert assistant.questions[-1].endswith("Probe b?")

    async with Assistant(berth, mode, can_ask=False) as assistant:
        assert (await assistant.fail("probe", "ask"))["kind"] == "needs_confirmation"
        assert (await assistant.fail("probe", "ask", name="c"))["kind"] == "needs_consent"


asyncio.run(main(*sys.argv[1:]))
