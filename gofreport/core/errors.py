"""The errors that users are meant to read."""

import difflib
import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class InputError(ValueError):
    """Bad input. The message names the cause and the cure."""


class UnknownName(InputError, KeyError):
    """For a subscript, where callers expect a KeyError."""

    __str__ = Exception.__str__


class FitError(InputError):
    """One model cannot be fitted to this network; the others in a run go on.

    The message may be printed in a report, so it names no node and no path.
    """


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence to append, if a choice is close to the word."""
    near = difflib.get_close_matches(word, list(choices), 1)
    return f" Did you mean {near[0]!r}?" if near else ""


def refuse_unknown(
    keywords: Iterable[str], caller: Callable[..., object], callee: Callable[..., object]
) -> None:
    """For keywords that `caller` passes on to `callee`, after a first argument of its own."""
    own, passed = (list(inspect.signature(each).parameters) for each in (caller, callee))
    _refuse_others(keywords, passed[1:], caller.__name__, own[:-1] + passed[1:])


def _refuse_others(keywords: Iterable[str], known: list[str], name: str, likely: list[str]) -> None:
    for keyword in keywords:
        if keyword not in known:
            raise InputError(f"`{name}` has no option {keyword!r}.{suggestion(keyword, likely)}")


def naming_keywords(function: Callable[P, T]) -> Callable[P, T]:
    """A misspelt keyword then gets an `InputError`, with the likely one."""
    known = list(inspect.signature(function).parameters)

    @wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
        _refuse_others(keywords, known, function.__name__, known)
        return function(*arguments, **keywords)

    return checked
