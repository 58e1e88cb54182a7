"""What componentize-py builds: joins the host to `plugin.py`. Plugins never import it."""

import functools
import importlib
import inspect
import json
import traceback
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, ParamSpec, TypeVar

import berth
from componentize_py_types import Err
from wit_world import exports
from wit_world.exports.guest import Event
from wit_world.imports import types

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


def imported(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Makes a function of the host's raise `berth.Error`."""

    @functools.wraps(function)
    def call(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Returned:
        try:
            return function(*args, **kwargs)
        except Err as failure:
            error = failure.value
        kind = error.kind.name.lower().replace("_", "-")
        details = json.loads(error.details or "null")
        raise berth.Error(kind, error.message, fix=error.fix, details=details)

    return call


def exported(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Gives the host any exception as an error: one that escaped would be a nameless crash."""

    @functools.wraps(function)
    def call(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Returned:
        try:
            return function(*args, **kwargs)
        except berth.Error as error:
            kind = types.ErrorKind[error.kind.upper().replace("-", "_")]
            details = json.dumps(error.details, default=repr) if error.details else None
            raise Err(types.Error(kind, str(error), error.fix, details)) from error
        except (Exception, SystemExit) as error:
            message = f"{type(error).__name__}: {error}"
            details = json.dumps({"trace": trace(error)})
            raise Err(types.Error(types.ErrorKind.FAILED, message, None, details)) from error

    return call


def trace(error: BaseException) -> str:
    """The innermost frames. The `traceback` module's own text needs the source files."""
    frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    return "\n".join(
        f"{PurePath(code.co_filename).name}:{line} in {code.co_name}"
        for code, line in frames[-10:]
        if code.co_filename != __file__
    )


def hexadecimal(value: object) -> str:
    if not isinstance(value, bytes):
        raise TypeError(f"a result cannot hold {type(value).__name__}, which JSON lacks")
    return f"0x{value.hex()}"


class Guest(exports.Guest):
    def describe(self) -> str:
        return json.dumps([action.description for action in berth.ACTIONS.values()])

    @exported
    def call(self, action: str, arguments: str) -> str:
        if action not in berth.ACTIONS:
            raise berth.Error("invalid", f"there is no action `{action}`")
        result = berth.ACTIONS[action].function(**json.loads(arguments))
        if not isinstance(result, dict):
            raise TypeError(f"`{action}` must return a dict, not {type(result).__name__}")
        return json.dumps(result, allow_nan=False, default=hexadecimal)

    @exported
    def handle(self, event: Event) -> None:
        for name, hook in berth.HOOKS:
            if name == event.name:
                hook(json.loads(event.payload))


def adapt_capabilities() -> None:
    owners: list[Any] = [berth.types.Reader, berth.db.Connection]
    owners += filter(inspect.ismodule, (getattr(berth, name) for name in berth.__all__))
    for owner in owners:
        for name, function in inspect.getmembers(owner, inspect.isfunction):
            if not name.startswith("_"):
                setattr(owner, name, imported(function))


# In this order, so that whatever the plugin takes from a capability is the adapted function.
adapt_capabilities()
importlib.import_module("plugin")
