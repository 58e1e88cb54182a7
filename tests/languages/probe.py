"""Actions that reach each part of the Python SDK. probe.js has the same ones."""

import random
from typing import Annotated, Any, Literal

import berth
from berth import STATE, Error, action, context, fs, on, place, process, tools


@action("read", name="echo")
def echo_arguments(
    words: list[str],
    times: Annotated[int, "How often."] = 2,
    mood: Literal["calm", "loud"] | None = None,
) -> dict[str, Any]:
    """Echoes."""
    return {"words": words * times, "mood": mood}


@action("write", project=True)
def use_capabilities() -> dict[str, Any]:
    """Uses capabilities."""
    STATE.set("gone", 1)
    STATE.delete("gone")
    STATE.update("calls", lambda calls: (calls or 0) + 1)
    fs.write(place("note", "data"), b"kept", None)
    try:
        berth.read_text("private.txt")
    except Error as error:
        refusal = error.kind
    command = process.Command(process.Target_Local(), ["echo", "ran"], None, [], b"")
    tools.set_timer(tools.Timer("tick", 0, None, '{"from": "timer"}'))
    values: list[berth.Cell] = [41, "é", None, b"\x00\xff"]
    context.log(context.Level.WARN, "logged 1")
    return {
        "state": STATE.scan("calls") | STATE.scan("gone"),
        "text": [berth.read_text("notes.txt"), berth.read_text("absent.txt")],
        "streamed": (fs.open(place("note", "data"), 1).next(10) or b"").decode(),
        "refusal": refusal,
        "output": process.run(command, 10_000, 100).head.decode(),
        "dialect": berth.connect_to_site().dialect,
        "settings": berth.settings(),
        "query": berth.connect_to_site().query("SELECT ? + 1 AS n, ?, ?, ?", values),
    }


@on("tick")
def tick(payload: object) -> None:
    STATE.set("tick", payload)


@action("read")
def ticked() -> dict[str, Any]:
    """Gives the timer's payload, and a random number."""
    return {"payload": STATE.get("tick"), "random": random.random()}


@action("read", project=True)
def fail(how: Literal["error", "host", "bug", "result"]) -> Any:
    """Fails."""
    if how == "error":
        raise Error("conflict", "not yet", fix="Wait.", details={"left": 3})
    if how == "host":
        berth.connect_to_site().query("SELECT * FROM absent")
    if how == "bug":
        raise LookupError("a slip")
    return ["a list"]
