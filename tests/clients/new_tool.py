"""A plugin's tools appear and go without a restart.

Usage: new_tool.py BERTH MODE, in the folder of a built plugin called `fresh`.
"""

import asyncio
import contextlib
import sys

from assistant import Assistant


async def main(berth, mode):
    async with Assistant(berth, mode) as assistant, contextlib.AsyncExitStack() as stack:
        client = assistant.client
        if mode == "legacy":
            announced = assistant.tool_changes.get
        else:
            subscription = await stack.enter_async_context(client.listen(tools_list_changed=True))
            announced = aiter(subscription).__anext__

        async def names():
            return {tool.name for tool in (await client.list_tools()).tools}

        assert "fresh_count" not in await names()
        await assistant.call("plugin", "install")
        await asyncio.wait_for(announced(), 60)
        assert "fresh_count" in await names()
        assert (await client.call_tool("fresh_count", {})).structured_content == {"calls": 1}
        assert await assistant.call("berth", "call", tool="fresh_count") == {"calls": 1}

        await assistant.call("plugin", "remove", name="fresh")
        await asyncio.wait_for(announced(), 60)
        assert "fresh_count" not in await names()


asyncio.run(main(*sys.argv[1:]))
