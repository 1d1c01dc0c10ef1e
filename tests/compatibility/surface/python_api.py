"""The public Python names, with their signatures and fields."""

import dataclasses
import inspect
import tomllib
from enum import Enum
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

from pydantic import BaseModel, TypeAdapter

import doggedly.client
from doggedly.client import Client, DoggedlyError, ErrorKind, Settings
from doggedly.client.memory import Memory
from doggedly.client.monitors.api import Monitors
from doggedly.search.registry import ENTRY_POINT_GROUP

_MODULES = ("doggedly.client", "doggedly.plugins", "doggedly.core.claims")
# Values also have methods for Doggedly's own use. These are the ones that the docs describe.
_DOCUMENTED = {
    "doggedly.client": ("Settings.from_variables", "Snapshot.sha256"),
    "doggedly.core.claims": ("Date.includes", "Quantity.agrees_with"),
}


def add_python_api(surface):
    for module_name in _MODULES:
        module = import_module(module_name)
        for name in (*module.__all__, *_DOCUMENTED.get(module_name, ())):
            _add_object(surface, f"python {module_name}.{name}", attrgetter(name)(module))
    for name, owner in (
        ("Client", Client),
        ("Client.monitors", Monitors),
        ("memory.Memory", Memory),
    ):
        _add_methods(surface, f"python doggedly.client.{name}", owner)
    for name in ("__aenter__", "__aexit__"):
        if hasattr(Client, name):
            surface.add(f"python doggedly.client.Client.{name}")
    for name in vars(DoggedlyError(ErrorKind.USAGE, "")):
        surface.add(f"python doggedly.client.DoggedlyError .{name}")

    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    for script in project["scripts"]:
        surface.add(f"entry point script {script}")
    surface.add(f"entry point group {ENTRY_POINT_GROUP}")
    for field in Settings.model_fields.keys() - {"temporal"}:
        surface.add(f"variable {field.upper()}")


def _add_object(surface, name, thing):
    surface.add(name)
    if not inspect.isclass(thing):
        if callable(thing):
            _add_signature(surface, name, thing)
    elif issubclass(thing, Enum):
        for member in thing:
            surface.add(f"{name}.{member.name} = {member.value}")
    elif issubclass(thing, BaseModel):
        surface.add_fields(name, thing.model_json_schema())
        _add_written(surface, name, thing)
    elif issubclass(thing, tuple):
        for position, field in enumerate(thing._fields, 1):
            surface.add(f"{name} .{field} in position {position}")
    elif dataclasses.is_dataclass(thing):
        _add_signature(surface, name, thing)
        for field, hint in get_type_hints(thing).items():
            for inner in getattr(hint, "model_fields", ()) if hint is not Settings else ():
                surface.add(f"{name} .{field}.{inner}")
    else:
        _add_signature(surface, name, thing)


def _add_methods(surface, name, owner):
    surface.add(name)
    for method_name, method in inspect.getmembers(owner):
        if not method_name.startswith("_"):
            _add_object(surface, f"{name}.{method_name}", method)
            if inspect.isfunction(method):
                _add_result(surface, f"{name}.{method_name} returns", method)


def _add_signature(surface, name, function):
    if inspect.iscoroutinefunction(function):
        surface.add(f"{name} is awaited")
    elif inspect.isasyncgenfunction(function):
        surface.add(f"{name} is iterated with async for")
    else:
        surface.add(f"{name} is called plainly")
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, parameter in enumerate(parameters, 1):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            surface.add(f"{name}({'*' if parameter.kind is parameter.VAR_POSITIONAL else '**'})")
            continue
        argument = f"{name}({parameter.name})"
        surface.add(argument, required_by=parameter.default is parameter.empty and name)
        if parameter.kind is not parameter.KEYWORD_ONLY:
            surface.add(f"{argument} in position {position}")
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            surface.add(f"{argument} by keyword")
        if get_origin(parameter.annotation) is Literal:
            for value in get_args(parameter.annotation):
                surface.add(f"{argument} = {value}")


def _add_result(surface, name, method):
    """An exported model by its name, and any other by its fields, since its name may change."""
    exported = {getattr(doggedly.client, each): each for each in doggedly.client.__all__}
    for model in _models_in(get_type_hints(method).get("return")):
        if model in exported:
            surface.add(f"{name} {exported[model]}")
        else:
            _add_written(surface, name, model)


def _add_written(surface, name, model):
    schema = TypeAdapter(model).json_schema(mode="serialization", by_alias=False)
    surface.add_fields(name, schema, is_read=False)


def _models_in(hint):
    if inspect.isclass(hint) and issubclass(hint, BaseModel):
        return [hint]
    return [model for argument in get_args(hint) for model in _models_in(argument)]
