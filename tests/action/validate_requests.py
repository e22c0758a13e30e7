"""Print what is wrong with the requests on standard input, by an OpenAPI description.

This runs in the tools' own virtual environment.
"""

import json
import re
import sys
from pathlib import Path

from openapi_schema_validator import OAS30Validator


def faults(description, request):
    method = request["method"].lower()
    operations = [
        methods[method]
        for template, methods in description["paths"].items()
        if method in methods
        and re.fullmatch(re.sub(r"\{.*?\}", "[^/]+", template), request["path"])
    ]
    if not operations:
        return ["no such operation"]
    operation = operations[0]
    known = {parameter["name"] for parameter in operation["parameters"]}
    found = [f"unknown parameter {name}" for name in request["query"] if name not in known]
    if request["body"] is None:
        return found + ["no body"] * operation.get("requestBody", {}).get("required", False)
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    found += [f"unknown field {key}" for key in request["body"] if key not in schema["properties"]]
    return found + [e.message[-200:] for e in OAS30Validator(schema).iter_errors(request["body"])]


if __name__ == "__main__":
    api = json.loads(Path(sys.argv[1]).read_text())
    print(json.dumps([faults(api, request) for request in json.load(sys.stdin)]))
