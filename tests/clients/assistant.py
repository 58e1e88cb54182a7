"""The official Python SDK's client on `berth mcp`, with a user who answers its questions."""

import asyncio
import os
from pathlib import Path

from mcp import Client, StdioServerParameters, types

REVISIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}


class Assistant:
    def __init__(self, berth, mode, root=None, can_ask=True):
        self.mode, self.root = mode, root
        self.answer, self.questions, self.progress = "accept", [], []
        self.tool_changes = asyncio.Queue()
        self.client = Client(
            StdioServerParameters(command=berth, args=["mcp"], env=dict(os.environ)),
            mode=mode,
            message_handler=self.on_message,
            elicitation_callback=self.on_question if can_ask else None,
            list_roots_callback=self.on_roots if root else None,
        )

    async def __aenter__(self):
        await self.client.__aenter__()
        assert self.client.protocol_version == REVISIONS[self.mode]
        return self

    async def __aexit__(self, *failure):
        await self.client.__aexit__(*failure)

    async def on_question(self, _context, params):
        self.questions.append(params.message)
        content = {} if self.answer == "accept" else None
        return types.ElicitResult(action=self.answer, content=content)

    async def on_message(self, message):
        if isinstance(message, types.ToolListChangedNotification):
            self.tool_changes.put_nowait(message)

    async def on_roots(self, _context):
        return types.ListRootsResult(roots=[types.Root(uri=Path(self.root).as_uri())])

    async def on_progress(self, _progress, _total, message):
        self.progress.append(message)

    async def attempt(self, tool, action, /, **arguments):
        """Whether the call failed, and its result. A call that becomes a job is followed."""
        result = await self.client.call_tool(
            tool, {"action": action, **arguments}, progress_callback=self.on_progress
        )
        assert result.content[0].text
        failed, answer = result.is_error, result.structured_content
        if "job" not in answer:
            return failed, answer
        job = answer["job"]
        while answer.get("status") == "running":
            failed, answer = await self.attempt("job", "wait", id=job)
        return failed, answer.get("result", answer)

    async def call(self, tool, action, /, **arguments):
        failed, answer = await self.attempt(tool, action, **arguments)
        assert not failed, answer
        return answer

    async def fail(self, tool, action, /, **arguments):
        failed, answer = await self.attempt(tool, action, **arguments)
        assert failed, answer
        return answer
