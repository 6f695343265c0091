"""A function's keyword-only parameters are its filter's options, and its docstring the summary."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NewType, Union, get_args, get_origin

from sluice.link import Frame

OutputPath = NewType("OutputPath", Path)
"""The type of an option that names a file to write. `Path` is that of a file to read."""

KINDS: dict[object, str] = {
    int: "int",
    float: "real",
    bool: "flag",
    str: "text",
    Path: "input",
    list[Path]: "inputs",
    OutputPath: "output",
    list[str]: "list",
    list[int]: "ints",
    dict[str, str]: "map",
}


@dataclass(frozen=True)
class Option:
    """More about an option: `l2: Annotated[float, Option("the penalty", above=0)] = 100`."""

    help: str = ""
    min: float | None = None
    max: float | None = None
    above: float | None = None


def _kind_of(name: str, hint: Any) -> Frame:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        more = next((each for each in arguments if isinstance(each, Option)), Option())
        return {**_kind_of(name, arguments[0]), **asdict(more)}
    if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        return _kind_of(name, arguments[arguments[0] is NoneType])
    if origin is Literal:
        return {"kind": "choice", "choices": arguments}
    if hint not in KINDS:
        raise TypeError(
            f"the option '{name}' needs one of these types: int, float, bool, str, Literal, Path, "
            "OutputPath, list[str], list[int], list[Path], dict[str, str]"
        )
    return {"kind": KINDS[hint]}


def _describe_option(parameter: inspect.Parameter) -> Frame:
    hint, default = parameter.annotation, parameter.default
    if hint is parameter.empty:
        hint = Path if isinstance(default, Path) else type(default)
    option = {"name": parameter.name, "required": default is parameter.empty}
    # The host knows only single defaults; Python itself supplies any other.
    if isinstance(default, (int, float, str, Path)):
        option["default"] = str(default) if isinstance(default, Path) else default
    return {**option, **_kind_of(parameter.name, hint)}


def options_of(function: Callable[..., object]) -> list[Frame]:
    """Every parameter after the `*`."""
    parameters = inspect.signature(function, eval_str=True).parameters.values()
    return [_describe_option(each) for each in parameters if each.kind is each.KEYWORD_ONLY]


def describe(function: Callable[..., object], leading: int) -> Frame:
    """`leading` is how many parameters come before the options."""
    parameters = inspect.signature(function).parameters.values()
    if sum(each.kind is not each.KEYWORD_ONLY for each in parameters) != leading:
        raise TypeError(
            f"{function.__name__} must take {leading} argument(s), then *, then options"
        )
    summary, _, details = (inspect.getdoc(function) or "").partition("\n")
    return {
        "summary": summary.removesuffix(".") or None,
        "details": " ".join(details.split()) or None,
        "options": options_of(function),
    }


def arguments(options: list[Frame], values: Frame) -> Frame:
    """The keyword arguments for the values that the host sent."""
    given = {}
    for option in options:
        if (value := values.get(option["name"])) is None:
            continue
        if option["kind"] in ("input", "output"):
            value = Path(value)
        elif option["kind"] == "inputs":
            value = [Path(each) for each in value]
        given[option["name"]] = value
    return given
