from typing import Annotated

from berth import Error, action


@action("read", positional=["name"])
def hello(name: Annotated[str, "Who to greet."]) -> dict[str, str]:
    """Greets someone."""
    if not name.strip():
        raise Error("invalid", "the name is empty", fix="Give a name, such as Ada.")
    return {"greeting": f"Hello, {name}!"}
