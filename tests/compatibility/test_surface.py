"""Nothing that a release promised is removed, renamed or newly required. Additions pass.

At a release, `record.py` appends its additions to `surface/promised.txt`.
"""

import pytest
from pydantic import create_model

from doggedly import worker
from doggedly.cli.commands import steering
from doggedly.client import Client
from doggedly.server.routes import steering as steering_routes
from tests.compatibility.surface import promises
from tests.compatibility.surface.today import todays_surface


async def test_every_promise_is_kept():
    faults = promises.broken(promises.read(), await todays_surface())
    assert not faults, "\n".join(faults)


def test_the_promises_are_sorted_and_each_is_there_once():
    assert promises.PROMISED.read_text().splitlines() == sorted(promises.read())


async def test_a_change_to_the_product_is_noticed(monkeypatch):
    async def pause(self, run, reason):
        pass

    monkeypatch.setattr(Client, "pause", pause)
    commands = {name: each for name, each in steering.COMMANDS.items() if name != "finish"}
    monkeypatch.setattr(steering, "COMMANDS", commands)
    routes = [route for route in steering_routes.router.routes if route.name != "cancel_run"]
    monkeypatch.setattr(steering_routes.router, "routes", routes)
    monkeypatch.setattr(
        worker, "ACTIVITIES", [a for a in worker.ACTIVITIES if a.__name__ != "reflect"]
    )

    assert set(promises.broken(promises.read(), await todays_surface())) >= {
        "gone: python doggedly.client.Client.pause(id)",
        "now required: python doggedly.client.Client.pause(reason)",
        "gone: command doggedly finish",
        "gone: route /api/v1/runs/{id}/cancel POST",
        "gone: activity reflect request .brief.plan[].text",
    }


def surface_of(class_name="Item", **fields):
    request = create_model("Request", items=(list[create_model(class_name, **fields)], []))
    surface = promises.Surface()
    surface.add_fields("step", request.model_json_schema())
    return surface


RELEASED = {"text": str, "after": (int, 0)}


@pytest.mark.parametrize(
    "changed, faults",
    [
        ({"text": str}, ["gone: step .items[].after"]),
        ({"text": str, "later": (int, 0)}, ["gone: step .items[].after"]),
        ({"text": str, "after": int}, ["now required: step .items[].after"]),
        (RELEASED | {"new": int}, ["now required: step .items[].new"]),
        (RELEASED | {"new": (int, 0)}, []),
        (RELEASED | {"new": (create_model("New", needed=int) | None, None)}, []),
        (RELEASED | {"text": (str, "")}, []),
        (RELEASED | {"class_name": "Renamed"}, []),
    ],
)
def test_what_breaks_a_payload(changed, faults):
    assert promises.broken(surface_of(**RELEASED).lines(), surface_of(**changed)) == faults


def test_appending_drops_no_line_and_excuses_no_break(tmp_path):
    (path := tmp_path / "promised.txt").touch()
    promises.append(surface_of(**RELEASED), path)
    released = promises.read(path)
    for broken in ({"text": str}, RELEASED | {"new": int}):
        with pytest.raises(ValueError, match="Mend"):
            promises.append(surface_of(**broken), path)

    promises.append(surface_of(text=(str, ""), after=(int, 0), new=(int, 0)), path)
    assert promises.read(path) == released | {"step .items[].text", "step .items[].new"}
