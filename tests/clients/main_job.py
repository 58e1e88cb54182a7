"""Takes a real Laravel app from a folder to a logged exception, as an assistant would.

Usage: main_job.py BERTH MODE DATABASE DRIVER, in the app's folder.
"""

import asyncio
import subprocess
import sys

from assistant import Assistant


def fetch(url):
    curl = ["curl", "-qsS", "--noproxy", "*", "-w", "\n%{http_code}", url]
    body, _, status = subprocess.check_output(curl, text=True).rpartition("\n")
    return int(status), body


async def main(berth, mode, database, driver):
    async with Assistant(berth, mode) as assistant:
        listed = {tool.name for tool in (await assistant.client.list_tools()).tools}
        assert {"site", "exec", "db", "logs"} <= listed, listed

        site = await assistant.call("site", "up", database=database)
        assert site["framework"] == "laravel", site
        assert assistant.progress, "`up` reported no progress"
        status, body = fetch(site["url"] + "/notes")
        assert status == 200 and driver in body and "first note" in body, body

        tags = "SELECT count(*) AS n FROM tags"
        assert "tags" in (await assistant.fail("db", "query", sql=tags))["error"]
        migrate = ["migrate", "--path=database/later"]
        migrated = await assistant.call("exec", "artisan", args=migrate)
        assert migrated["exit_code"] == 0 and "tags" in migrated["output"], migrated
        counted = await assistant.call("db", "query", sql=tags)
        assert (counted["columns"], counted["rows"]) == (["n"], [[0]]), counted

        assert fetch(site["url"] + "/boom")[0] == 500
        latest = (await assistant.call("logs", "fetch", lines=1))["entries"][0]
        assert "planted failure" in latest["text"], latest
        assert latest["level"].lower() == "error", latest

        again = await assistant.call("site", "up")
        assert again["url"] == site["url"], again
        assert "first note" in fetch(site["url"] + "/notes")[1]


asyncio.run(main(*sys.argv[1:]))
