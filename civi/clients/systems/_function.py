"""A system that is a Python function."""

import asyncio
import inspect
import logging
import pkgutil
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from civi.clients.systems._mapping import FIELDS
from civi.errors import HaltingFault, ServiceFault, TransientFault

_log = logging.getLogger(__name__)
_lock = threading.Lock()
_loops: list[asyncio.AbstractEventLoop] = []


class Function:
    def __init__(self, name: str, spec: dict[str, Any], *, deadline: float) -> None:
        self._name, self._deadline = name, deadline
        self._function = _imported(spec["target"], Path(spec["folder"]))
        self._keywords = _keywords_of(self._function, spec["target"])
        self._logged: set[type] = set()

    def call(self, request: dict[str, Any]) -> Any:
        """Call the function in a thread of its own: Python cannot stop a function that hangs, but the run can go on
        without it.
        """
        outcome: Future[Any] = Future()
        threading.Thread(target=self._run, args=(request, outcome), name="agent", daemon=True).start()
        if not wait([outcome], self._deadline).done:
            raise TransientFault(f"{self._name} did not answer in time (the limit is {self._deadline:g} seconds).")
        if (error := outcome.exception()) is None or isinstance(error, ServiceFault):
            return outcome.result()
        if type(error) not in self._logged:
            self._logged.add(type(error))
            _log.info("%s raised an exception", self._name, exc_info=error)
        raise TransientFault(f"{self._name} raised {_described(error)}")

    def close(self) -> None:
        pass

    def _run(self, request: dict[str, Any], outcome: Future[Any]) -> None:
        try:
            if self._keywords is None:
                result = self._function(request)
            else:
                result = self._function(**{name: request[name] for name in self._keywords})
            if inspect.isawaitable(result):
                result = asyncio.run_coroutine_threadsafe(_awaited(result), _event_loop()).result()
            outcome.set_result(result)
        except BaseException as error:  # Even sys.exit() fails only this call.
            outcome.set_exception(error)


async def _awaited(result: Awaitable[Any]) -> Any:
    return await result


def _event_loop() -> asyncio.AbstractEventLoop:
    """One for the process, because an asynchronous client belongs to the loop that first used it."""
    with _lock:
        if not _loops:
            _loops.append(asyncio.new_event_loop())
            threading.Thread(target=_loops[0].run_forever, name="agent-loop", daemon=True).start()
    return _loops[0]


def _imported(target: str, folder: Path) -> Callable[..., Any]:
    module, _, name = target.rpartition(":")
    if module.endswith(".py"):
        folder, module = (folder / module).parent, Path(module).stem
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # Last, so that the folder's files cannot replace modules that CIVI needs.
    try:
        function = pkgutil.resolve_name(f"{module}:{name}")
    except (Exception, SystemExit) as error:
        raise HaltingFault(f"{target} cannot be imported from {folder}: {_described(error)}") from None
    if not callable(function):
        raise HaltingFault(f"{target} is not a function.")
    return function


def _keywords_of(function: Callable[..., Any], target: str) -> list[str] | None:
    """The fields that it takes by name, or None if it takes the request as one dict."""
    try:
        signature = inspect.signature(function)
    except ValueError:
        return None
    parameters = list(signature.parameters.values())
    keywords = None
    if parameters and (
        parameters[0].kind in (inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.VAR_KEYWORD)
        or parameters[0].name in (FIELDS if len(parameters) > 1 else ("prompt",))
    ):
        takes_any = parameters[-1].kind is inspect.Parameter.VAR_KEYWORD
        keywords = [name for name in FIELDS if takes_any or name in signature.parameters]
    try:
        signature.bind({}) if keywords is None else signature.bind(**dict.fromkeys(keywords))
    except TypeError as error:
        raise HaltingFault(f"{target} must take one dict, or arguments among {', '.join(FIELDS)}: {error}.") from None
    return keywords


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error)[:300]}".removesuffix(": ").rstrip(".") + "."
