"""Writes a TypedDict for each schema of openapi.json, and a method for each operation. It needs only Python."""

import json
import keyword
import re
import textwrap
from pathlib import Path
from typing import Any

Object = dict[str, Any]

ROOT = Path(__file__).parent.parent
DOCUMENT: Object = json.loads((ROOT / "../../pkg/api/openapi.json").read_text(encoding="utf-8"))
SCHEMAS: Object = DOCUMENT["components"]["schemas"]

# These do not follow from their routes, and are in _client.py.
BY_HAND = {"emit", "enqueue", "receive"}

HEAD = "# Code generated from pkg/api/openapi.json by make generate. DO NOT EDIT.\n"

API_HEAD = '''"""The requests and answers of the HTTP API. Times are RFC 3339 text, and durations text such as 250ms or 7d."""

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypedDict
'''

OPERATIONS_HEAD = '''from collections.abc import Callable, Iterator
from typing import Any, Unpack

from . import api
from ._transport import Transport, segment


class Operations:
    """A method for each operation of the HTTP API."""

    _transport: Transport
'''

SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}


def name_of(schema: Object) -> str:
    return str(schema["$ref"]).rpartition("/")[2]


def type_of(schema: Object, prefix: str = "") -> str:
    if "$ref" in schema:
        return prefix + name_of(schema)
    if "enum" in schema:
        return f"Literal[{', '.join(map(repr, schema['enum']))}]"
    if "oneOf" in schema:
        return " | ".join(type_of(choice, prefix) for choice in schema["oneOf"])
    match schema.get("type"):
        case None:
            return "Any"
        case list(kinds):
            return " | ".join(type_of({**schema, "type": kind}, prefix) for kind in kinds)
        case "array":
            return f"list[{type_of(schema['items'], prefix)}]"
        case "object":
            return f"dict[str, {type_of(schema.get('additionalProperties') or {}, prefix)}]"
        case kind:
            return SCALARS[kind]


def docstring(text: str, indent: str) -> str:
    quoted = '"""' + text.replace("\\", "\\\\").replace('"', '\\"') + '"""'
    return textwrap.fill(quoted, 120, initial_indent=indent, subsequent_indent=indent, break_long_words=False) + "\n"


def typed_dict(name: str, schema: Object) -> str:
    text = f"\n\nclass {name}(TypedDict):\n"
    for member, shape in schema["properties"].items():
        if keyword.iskeyword(member) or not member.isidentifier():
            raise SystemExit(f"{name}.{member} cannot be the name of an argument in Python")
        kind = type_of(shape) if member in schema.get("required", []) else f"NotRequired[{type_of(shape)}]"
        text += f"    {member}: {kind}\n"
        if "description" in shape:
            text += docstring(shape["description"], "    ")
    return text


def query_of(operation: Object) -> tuple[str, Object]:
    """Returns the name and the schema of an operation's query, as if that were an object."""
    parameters = [parameter for parameter in operation.get("parameters", []) if parameter["in"] == "query"]
    return operation["operationId"].title().replace("-", "") + "Query", {
        "properties": {parameter["name"]: parameter["schema"] for parameter in parameters},
        "required": [parameter["name"] for parameter in parameters if parameter.get("required")],
    }


def answer_of(operation: Object) -> tuple[str, str]:
    """Returns the method of Transport that reads an operation's answer, and the type of what it gives."""
    success = next(response for status, response in operation["responses"].items() if status.startswith("2"))
    match success.get("content"):
        case None:
            return "send", "None"
        case {"application/json": {"schema": schema}}:
            return "json", type_of(schema, "api.")
        case {"application/x-ndjson": {"schema": schema}}:
            return "follow", type_of(schema, "api.")
        case _:
            return "read", "bytes"


def methods_of(verb: str, path: str, operation: Object) -> str:
    name = operation["operationId"].replace("-", "_")
    reader, answer = answer_of(operation)
    query_name, query = query_of(operation)
    in_path = re.findall(r"{(\w+)}", path)

    parameters = ["self", *(f"{parameter}: str" for parameter in in_path), "/"]
    arguments = [f'"{verb}"', "f" * bool(in_path) + '"' + re.sub(r"{(\w+)}", r"{segment(\1)}", path) + '"']
    if reader == "follow":
        parameters.append("on_progress: Callable[[api.Progress], object] | None = None")
        arguments.append("on_progress")
    if "requestBody" in operation:
        parameters.append(f"**body: Unpack[api.{name_of(operation['requestBody']['content']['application/json']['schema'])}]")
        arguments.append("body=body")
    if query["properties"]:
        parameters.append(f"**query: Unpack[api.{query_name}]")
        arguments.append("query=query")

    call = f"self._transport.{reader}({', '.join(arguments)})"
    text = f"\n    def {name}({', '.join(parameters)}) -> {answer}:\n"
    text += docstring(f"{operation['summary'].rstrip('.')}. {verb} {path}", "        ")
    text += f"        {call}\n" if answer == "None" else f"        answer: {answer} = {call}\n        return answer\n"
    if "cursor" in query["properties"]:
        item = type_of(SCHEMAS[answer.removeprefix("api.")]["properties"]["items"]["items"], "api.")
        text += f"\n    def iter_{name.removeprefix('list_')}({', '.join(parameters)}) -> Iterator[{item}]:\n"
        text += docstring(f"Every item of {name}. Each page is fetched when it is reached.", "        ")
        text += f"        return self._transport.paginate({arguments[1]}, query)\n"
    return text


def main() -> None:
    operations = [
        (verb.upper(), path, operation)
        for path, verbs in DOCUMENT["paths"].items()
        for verb, operation in verbs.items()
        if operation["operationId"] not in BY_HAND
    ]
    queries = [query_of(operation) for _, _, operation in operations]
    types = [typed_dict(name, schema) for name, schema in [*SCHEMAS.items(), *queries] if schema["properties"]]
    methods = [methods_of(*operation) for operation in operations]
    (ROOT / "src/waybill/api.py").write_text(HEAD + API_HEAD + "".join(types), encoding="utf-8")
    (ROOT / "src/waybill/_operations.py").write_text(HEAD + OPERATIONS_HEAD + "".join(methods), encoding="utf-8")


if __name__ == "__main__":
    main()
