"""Write a Berth plugin in Python.

An action is a function: its type hints and docstring give the tool's schema and help. Each
capability (`fs`, `process` and so on) is the WIT interface of that name, and raises `Error`.
Outside Berth, actions still run, and a test replaces the capabilities that they reach.
"""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    NoReturn,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

__all__ = [
    "SECRETS",
    "STATE",
    "Database",
    "Error",
    "Store",
    "action",
    "call",
    "connect_to_site",
    "container",
    "context",
    "db",
    "edge",
    "emit",
    "fs",
    "http",
    "jobs",
    "on",
    "place",
    "plugins",
    "process",
    "projects",
    "read_text",
    "settings",
    "store",
    "tools",
    "types",
]


class _Absent:
    """Stands for a capability, or a member of one, where there is no host."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, member: str) -> "_Absent":
        if member.startswith("_"):
            raise AttributeError(member)
        return _Absent(f"{self._name}.{member}")

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise RuntimeError(f"`{self._name}` needs Berth: replace it with unittest.mock")


try:
    from wit_world.imports import (
        container,
        context,
        db,
        edge,
        fs,
        http,
        jobs,
        plugins,
        process,
        projects,
        store,
        tools,
        types,
    )
except ModuleNotFoundError:
    if not TYPE_CHECKING:
        # The names that this file defines replace theirs below.
        globals().update({name: _Absent(name) for name in __all__})

Access = Literal["read", "write"]
Effect = Literal["read", "write", "destructive"]
ErrorKind = Literal[
    "invalid",
    "not-found",
    "denied",
    "conflict",
    "unavailable",
    "timeout",
    "limit",
    "needs-confirmation",
    "needs-consent",
    "failed",
]
Cell = bool | int | float | str | bytes | None
_Function = TypeVar("_Function", bound=Callable[..., object])


class Error(Exception):
    """A failure: its cause, what to do next, and members to add to the failed result."""

    def __init__(
        self,
        kind: ErrorKind,
        message: str,
        *,
        fix: str | None = None,
        details: Mapping[str, object] | None = None,
    ) -> None:
        if kind not in get_args(ErrorKind):
            raise ValueError(f"an error's kind is one of {get_args(ErrorKind)}, not {kind!r}")
        super().__init__(message)
        self.kind = kind
        self.fix = fix
        self.details = details


@dataclass(frozen=True)
class _Action:
    function: Callable[..., object]
    description: dict[str, object]


ACTIONS: dict[str, _Action] = {}
HOOKS: list[tuple[str, Callable[..., object]]] = []


def action(
    effect: Effect,
    *,
    name: str | None = None,
    project: bool = False,
    positional: Sequence[str] = (),
) -> Callable[[_Function], _Function]:
    """Makes a function that returns a dict an action, and leaves it callable as it is.

    `project` gives the tool the `site` and `path` arguments. `positional` names the parameters
    that need no flag on the command line.
    """
    if effect not in get_args(Effect):
        raise TypeError(f"@action takes an effect, one of {get_args(Effect)}")

    def register(function: _Function) -> _Function:
        key = name or function.__name__
        if key in ACTIONS:
            raise ValueError(f"two actions are called `{key}`")
        if not function.__doc__:
            raise ValueError(f"the action `{key}` needs a docstring that says what it does")
        description: dict[str, object] = {
            "name": key,
            "description": inspect.cleandoc(function.__doc__),
            "effect": effect,
            "input": _input_schema(function),
            "positional": list(positional),
            "project": project,
        }
        ACTIONS[key] = _Action(function, description)
        return function

    return register


def on(event: str) -> Callable[[_Function], _Function]:
    """Calls a function with the payload of each `event`: a timer's, or one in `plugin.toml`."""

    def register(function: _Function) -> _Function:
        HOOKS.append((event, function))
        return function

    return register


def _input_schema(function: Callable[..., object]) -> dict[str, object]:
    hints = get_type_hints(function, include_extras=True)
    properties, required = {}, []
    for name, parameter in inspect.signature(function).parameters.items():
        subject = f"the parameter `{name}` of `{function.__name__}`"
        if name not in hints:
            raise TypeError(f"{subject} needs a type hint")
        schema = properties[name] = _schema(hints[name], subject)
        if parameter.default is parameter.empty:
            required.append(name)
        elif parameter.default is not None:
            default = f"Default: {json.dumps(parameter.default)}."
            schema["description"] = f"{schema.get('description', '')} {default}".lstrip()
    return {"type": "object", "properties": properties, "required": required}


_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object"}


def _schema(hint: Any, subject: str) -> dict[str, object]:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin is Annotated and isinstance(arguments[1], str):
        return {**_schema(arguments[0], subject), "description": arguments[1]}
    if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        return _schema(arguments[1 - arguments.index(NoneType)], subject)
    if origin is Literal and all(isinstance(choice, str) for choice in arguments):
        return {"type": "string", "enum": list(arguments)}
    if origin in (list, Sequence) and arguments:
        return {"type": "array", "items": _schema(arguments[0], subject)}
    if origin in _JSON_TYPES:
        return {"type": _JSON_TYPES[origin]}
    raise TypeError(
        f"{subject} cannot be {hint}: use str, int, float, bool, dict, list[T], "
        'Literal["a", "b"], T | None or Annotated[T, "description"]'
    )


def call(tool: str, action: str, /, **arguments: object) -> Any:
    """Calls another tool's action on this call's project, and decodes its result."""
    return json.loads(tools.call(tool, json.dumps({**arguments, "action": action})))


def emit(name: str, payload: object = None) -> None:
    """Sends the event `<plugin>.<name>` to the plugins that listen for it, without waiting."""
    tools.emit(name, json.dumps(payload))


def settings() -> Any:
    """The plugin's table in the user's `config.toml`, `[plugins.<name>]`."""
    return json.loads(context.settings())


@dataclass(frozen=True)
class Store:
    """The plugin's own lasting keys, whose values are JSON: `STATE` or `SECRETS`."""

    space: Literal["STATE", "SECRETS"]

    def get(self, key: str) -> Any:
        """The value of a key, or None."""
        return json.loads(store.get(store.Space[self.space], key) or "null")

    def scan(self, prefix: str = "") -> dict[str, Any]:
        """The keys that start with `prefix` and their values, in key order."""
        entries = store.scan(store.Space[self.space], prefix)
        return {key: json.loads(value) for key, value in entries}

    def set(self, key: str, value: object) -> None:
        """Sets a key, durably."""
        store.commit(store.Space[self.space], [], [store.Entry(key, json.dumps(value))])

    def delete(self, key: str) -> None:
        """Removes a key, if it is there."""
        store.commit(store.Space[self.space], [], [store.Entry(key, None)])

    def update(self, key: str, change: Callable[[Any], object]) -> Any:
        """Sets a key to `change` of its value, again if another call changed it meanwhile."""
        space = store.Space[self.space]
        while True:
            old = store.get(space, key)
            new = change(json.loads(old or "null"))
            if store.commit(space, [store.Entry(key, old)], [store.Entry(key, json.dumps(new))]):
                return new


STATE = Store("STATE")
SECRETS = Store("SECRETS")


def place(path: str, base: Literal["project", "data", "run", "host"] = "project") -> "types.Place":
    """A file or folder, as the capabilities take it."""
    found: types.Place = getattr(types, f"Place_{base.title()}")(path)
    return found


def read_text(path: str) -> str | None:
    """A UTF-8 file of the project, less any byte order mark, or None if it does not exist."""
    try:
        return fs.read(place(path)).decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        message = f"{path} is not UTF-8 text: {error}"
        raise Error("invalid", message, fix="Save the file as UTF-8.") from error
    except Error as error:
        if error.kind == "not-found":
            return None
        raise


class Database:
    """A connection whose parameters and cells are plain values."""

    def __init__(self, address: "db.Address", access: Access = "read") -> None:
        self._connection = db.connect(address, db.Access[access.upper()])
        protocol = getattr(address.value, "protocol", None)
        self.dialect: str = protocol.name.lower() if protocol else "sqlite"

    def query(
        self, sql: str, params: Sequence[Cell] = (), *, limit: int = 1000, timeout_ms: int = 15_000
    ) -> dict[str, Any]:
        """Runs one statement, and gives `columns`, `rows`, `truncated` and `affected`.

        Placeholders are the dialect's own: `?`, or `$1` for `postgres`.
        """
        result = self._connection.query(sql, list(map(_sql_value, params)), limit, timeout_ms)
        rows = [[getattr(cell, "value", None) for cell in row] for row in result.rows]
        return {**vars(result), "rows": rows}


def connect_to_site(access: Access = "read") -> Database:
    """Connects to the database that the app's own settings name.

    Needs the grants `tools = ["env.database"]` and `database`, and `files` for a SQLite file.
    """
    match call("env", "database")["database"]:
        case {"sqlite": {"file": path}}:
            file = place(path, "host" if path.startswith("/") else "project")
            return Database(db.Address_Sqlite(file), access)
        case {"server": account}:
            # The bindings also import `typing.Protocol`, which is the one that mypy sees.
            protocol = db.Protocol[account["family"].upper()]  # type: ignore[attr-defined, index]
            members = (account[key] for key in ("host", "port", "user", "password", "database"))
            return Database(db.Address_Server(db.Server(protocol, *members)), access)
    raise Error(
        "not-found", "the app's settings name no database", fix="Run `site up` or `db set`."
    )


def _sql_value(value: Cell) -> "db.Value":
    match value:
        case None:
            return db.Value_Null()
        case bool():
            return db.Value_Boolean(value)
        case int():
            return db.Value_Integer(value)
        case float():
            return db.Value_Real(value)
        case str():
            return db.Value_Text(value)
        case bytes():
            return db.Value_Bytes(value)
    raise TypeError(f"a query's parameter cannot be {type(value).__name__}")
