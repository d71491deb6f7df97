"""A system behind HTTP: one that speaks our own JSON, or any other through its mapping."""

import json
import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from civi.clients._json_service import JsonService
from civi.clients.systems._mapping import PLACEHOLDER, at_path, fields_in
from civi.errors import HaltingFault


class Endpoint:
    def __init__(self, name: str, spec: dict[str, Any], *, deadline: float) -> None:
        self._name, self._spec, self._mapped = name, spec, spec["kind"] == "mapping"
        self._sent = self.fields_sent(spec)
        variables = {found["variable"] for found in PLACEHOLDER.finditer(json.dumps(spec)) if found["variable"]}
        self._secrets = {variable: os.environ.get(variable, "").strip() for variable in sorted(variables)}
        if missing := [variable for variable, value in self._secrets.items() if not value]:
            raise HaltingFault(f"{name} needs {', '.join(missing)} from the environment. Set it there or in .env.")
        self._headers = {key: self._text(str(value), {}) for key, value in spec.get("headers", {}).items()}
        if bad := [key for key, value in self._headers.items() if not re.fullmatch(r"[!-~]([ -~]*[!-~])?", value)]:
            raise HaltingFault(f"The {bad[0]} header for {name} is empty or holds an unusual character.")
        url = self._text(spec["url"], {})
        self._service = JsonService(name, url, secrets=self._secrets.values(), deadline=deadline)

    @staticmethod
    def fields_sent(spec: dict[str, Any]) -> set[str]:
        return fields_in([spec["url"], spec.get("request")])

    def call(self, request: dict[str, Any]) -> Any:
        if self._mapped and request["options"] and not self._sent & {"prompt", "options"}:
            raise HaltingFault(f"The mapping of {self._name} sends no options. Use {{{{prompt}}}} or {{{{options}}}}.")
        url = self._text(self._spec["url"], request, lambda text: quote(text, safe=""))
        body = self._filled(self._spec.get("request"), request) if self._mapped else request
        reply = self._service.send(self._spec.get("method", "POST"), url, headers=self._headers, body=body)
        returned = reply.value
        if self._mapped:
            returned = {name: at_path(reply.value, path) for name, path in self._spec["response"].items()}
        has_reply = isinstance(returned, str) or (isinstance(returned, dict) and returned.get("reply") is not None)
        if not 200 <= reply.status < 300:
            raise self._service.fault(reply, key="its key", address="its address")
        if not has_reply:
            wanted = f"the path `{self._spec['response']['reply']}`" if self._mapped else "that its JSON has a `reply`"
            raise self._service.fault(reply, key="its key", address=wanted)
        return returned

    def close(self) -> None:
        self._service.close()

    def _filled(self, template: Any, request: dict[str, Any]) -> Any:
        """A value that is one placeholder keeps the field's type: a list of options, or null."""
        if isinstance(template, dict):
            return {key: self._filled(value, request) for key, value in template.items()}
        if isinstance(template, list):
            return [self._filled(value, request) for value in template]
        if not isinstance(template, str):
            return template
        whole = PLACEHOLDER.fullmatch(template)
        return request[whole["field"]] if whole and whole["field"] else self._text(template, request)

    def _text(self, template: str, request: dict[str, Any], escape: Callable[[str], str] = str) -> str:
        """In one pass, so that nothing in a question is ever taken for a placeholder."""

        def value(found: re.Match[str]) -> str:
            if found["variable"]:
                return self._secrets[found["variable"]]
            field = request.get(found["field"]) or ""
            if isinstance(field, list):
                field = "\n".join(f"{chr(ord('A') + place)}. {option}" for place, option in enumerate(field))
            return escape(field)

        return PLACEHOLDER.sub(value, template)
