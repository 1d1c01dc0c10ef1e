"""The lines of `promised.txt`, and what breaks one.

A line names one thing that must go on existing. If it ends in `required`, callers have to give
that thing; if not, they must stay free to leave it out.
"""

from pathlib import Path

PROMISED = Path(__file__).with_name("promised.txt")
_REQUIRED = " required"


class Surface:
    """What today's code offers."""

    def __init__(self):
        self.names = set()
        # For each name that is required, what it is required of.
        self.owners = {}

    def add(self, name, *, required_by=None):
        self.names.add(name)
        if required_by:
            self.owners[name] = required_by

    def add_fields(self, owner, schema, *, is_read=True, root=None):
        """Every field of a JSON schema by its path, such as `OWNER .plan[].text`.

        Of JSON that Doggedly only writes, neither values nor what is required are a promise.
        """

        def walk(name, path, node, within):
            if reference := node.get("$ref"):
                if reference not in within:
                    walk(name, path, _resolved(root or schema, reference), (*within, reference))
                return
            for value in _values(node) if is_read else ():
                self.add(f"{name} = {value}")
            for field, child in node.get("properties", {}).items():
                is_required = is_read and field in node.get("required", ())
                self.add(f"{owner} {path}.{field}", required_by=is_required and name)
                walk(f"{owner} {path}.{field}", f"{path}.{field}", child, within)
            for mark, child in _parts(node):
                walk(name, path + mark, child, within)

        self.add(owner)
        walk(owner, "", schema, ())

    def lines(self):
        return {name + _REQUIRED if name in self.owners else name for name in self.names}


def read(path=PROMISED):
    return set(path.read_text().splitlines())


def broken(promised, surface):
    """Something new may be required only as part of something new."""
    known = {line.removesuffix(_REQUIRED) for line in promised}
    gone = [f"gone: {name}" for name in known - surface.names]
    demanded = [
        f"now required: {name}"
        for name, owner in surface.owners.items()
        if name in promised or (name not in known and owner in known)
    ]
    return sorted(gone + demanded)


def append(surface, path=PROMISED):
    """Adds today's lines, and drops none."""
    promised = read(path)
    if faults := broken(promised, surface):
        raise ValueError("\n".join(["Mend these promises first:", *faults]))
    path.write_text("".join(f"{line}\n" for line in sorted(promised | surface.lines())))


def _resolved(root, reference):
    for key in reference.split("/")[1:]:
        root = root[key]
    return root


def _values(node):
    return [node["const"]] if "const" in node else node.get("enum", ())


def _parts(node):
    """The schemas inside this one, each with what it adds to a path."""
    for key in ("anyOf", "oneOf", "allOf"):
        yield from (("", child) for child in node.get(key, ()))
    yield from ((f"[{at}]", child) for at, child in enumerate(node.get("prefixItems", ())))
    for key, mark in (("items", "[]"), ("additionalProperties", "{}")):
        if isinstance(node.get(key), dict):
            yield mark, node[key]
