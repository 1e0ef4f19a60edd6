"""The OpenAPI description as a plain page. Swagger UI and Redoc need inline styles, which the CSP forbids."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase

Json = dict[str, Any]


class Reference(DocsBase):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        schema = api.get_openapi_schema()
        operations = [
            _operation(method, path, operation)
            for path, methods in schema["paths"].items()
            for method, operation in methods.items()
        ]
        shapes = [
            {"name": name, "description": shape.get("description"), "fields": _fields(shape)}
            for name, shape in schema["components"]["schemas"].items()
            if name in json.dumps(operations) or f'/{name}"' in json.dumps(schema["components"])
        ]
        context = {"info": schema["info"], "operations": operations, "shapes": shapes}
        return render(request, "reports/api/reference.html", context)


def _operation(method: str, path: str, operation: Json) -> Json:
    reply = operation["responses"][200]
    return operation | {
        "method": method.upper(),
        "path": path,
        "parameters": [_field(each["name"], each["schema"]) for each in operation["parameters"]],
        "takes": _content(operation.get("requestBody", {})),
        "gives": _content(reply) or {"type": reply["description"]},
    }


def _content(body: Json) -> Json | None:
    schema = body.get("content", {}).get("application/json", {}).get("schema")
    return schema and _field("", schema)


def _fields(shape: Json) -> list[Json]:
    return [_field(name, schema) for name, schema in shape.get("properties", {}).items()]


def _field(name: str, schema: Json) -> Json:
    inner = [schema, schema.get("items", {}), *schema.get("anyOf", [])]
    shape = next((_type(each) for each in inner if "$ref" in each), "")
    return {"name": name, "type": _type(schema), "shape": shape, "description": schema.get("description", "")}


def _type(schema: Json) -> str:
    match schema:
        case {"$ref": reference}:
            return reference.rpartition("/")[2]
        case {"anyOf": options}:
            return " or ".join(map(_type, options))
        case {"enum": values}:
            return " or ".join(map(json.dumps, values))
        case {"prefixItems": items}:
            return f"[{', '.join(map(_type, items))}]"
        case {"items": items}:
            return f"list of {_type(items)}"
        case {"additionalProperties": dict(values)}:
            return f"map of {_type(values)}"
    return schema.get("type", "anything")
