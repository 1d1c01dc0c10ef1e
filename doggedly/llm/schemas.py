"""A pydantic JSON schema, reduced to what providers can enforce."""

import json
from collections.abc import Collection, Mapping
from typing import Any

# Local servers turn these into a grammar, which stops a weak model from running on.
GRAMMAR_BOUNDS = ("minItems", "maxItems")

_ENFORCED = ("type", "enum", "const", "description")
_DESCRIBED = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "pattern", "format", "minItems", "maxItems", "uniqueItems"),
)


def strict_schema(schema: Mapping[str, Any], keep: Collection[str] = ()) -> dict[str, Any]:
    """Closes each object, requires every property, and turns bounds into descriptions."""
    title = {"title": schema["title"]} if "title" in schema else {}
    return title | _strict(schema, schema.get("$defs", {}), keep)


def _strict(
    node: Mapping[str, Any], definitions: Mapping[str, Any], keep: Collection[str]
) -> dict[str, Any]:
    # Inlined, since OpenAI allows nothing beside a $ref. No provider takes recursion.
    node = resolve(node, definitions)
    strict = {key: node[key] for key in (*_ENFORCED, *keep) if key in node}
    bounds = [f"{key}: {json.dumps(node[key])}" for key in _DESCRIBED if key in node.keys() - keep]
    if bounds:
        strict["description"] = f"{node.get('description', '')} ({', '.join(bounds)})".strip()
    if variants := node.get("anyOf") or node.get("oneOf"):
        strict["anyOf"] = [_strict(variant, definitions, keep) for variant in variants]
    if "items" in node:
        strict["items"] = _strict(node["items"], definitions, keep)
    if "prefixItems" in node or (node.get("type") == "object" and "properties" not in node):
        raise TypeError("A reply cannot hold a dict or a tuple of fixed length; use a model.")
    if "properties" in node:
        fields = {
            name: _strict(field, definitions, keep) for name, field in node["properties"].items()
        }
        strict |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return strict


def resolve(node: Mapping[str, Any], definitions: Mapping[str, Any]) -> Mapping[str, Any]:
    if "$ref" not in node:
        return node
    return {**definitions[node["$ref"].rpartition("/")[2]], **node}
