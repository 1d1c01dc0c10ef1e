"""What the server refuses."""

import asyncio
import socket

import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.server import app, gate
from doggedly.server.gate import LARGEST_BODY
from doggedly.settings import Settings
from testkit.pages import QUESTION, write_folder
from tests.server.serving import served

TOKEN = "a-token-of-some-length"
GOAL = {"question": QUESTION}


def kind_of(response):
    assert set(response.json()["error"]) == {"kind", "cause", "fix"}
    return response.status_code, response.json()["error"]["kind"]


async def test_another_site_cannot_start_a_run(lab):
    async with served(lab) as api:
        port = api.base_url.port
        for headers in (
            {"Origin": "https://elsewhere.test"},
            {"Origin": "null"},
            {"Origin": f"http://127.0.0.1:{port + 1}"},
            {"Host": f"rebound.test:{port}", "Origin": f"http://rebound.test:{port}"},
            {"Host": "rebound.test@localhost"},
            {"Host": "localhost.rebound.test"},
            {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        ):
            assert kind_of(await api.post("/runs", json=GOAL, headers=headers)) == (
                403,
                "forbidden",
            )
        as_a_form = {"content": '{"question": "x"}', "headers": {"Content-Type": "text/plain"}}
        assert kind_of(await api.post("/runs", **as_a_form)) == (400, "usage")

        own = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
        listed = await api.get("/runs", headers=own)
        assert listed.json() == {"items": [], "next": None}
        assert "default-src 'none'" in listed.headers["content-security-policy"]


async def test_mistakes_have_one_shape(lab):
    async with served(lab) as api:
        assert kind_of(await api.get("/nowhere")) == (404, "not_found")
        assert kind_of(await api.put("/runs")) == (405, "usage")
        assert kind_of(await api.get("/runs", params={"limit": 0})) == (400, "usage")
        assert kind_of(await api.get("/runs/none/events")) == (404, "not_found")
        assert kind_of(await api.get("/runs/a%00b")) == (400, "usage")
        misspelt = await api.post("/runs", json=GOAL | {"budgte": 1})
        assert misspelt.json()["error"]["fix"] == "Did you mean 'budget'?"


async def test_an_oversized_request_is_refused_before_it_is_read(lab):
    async def pieces():
        for _ in range(11):
            yield b" " * (LARGEST_BODY // 10)

    async with served(lab) as api:
        assert kind_of(await api.post("/runs", content=pieces())) == (413, "too_large")
        reader, writer = await asyncio.open_connection("127.0.0.1", api.base_url.port)
        writer.write(
            b"POST /api/v1/runs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999\r\n\r\n"
        )
        assert b" 413 " in await asyncio.wait_for(reader.readline(), 30)
        writer.close()


async def test_a_token_is_needed_for_all_but_health(lab, monkeypatch):
    lab.variables["DOGGEDLY_TOKEN"] = TOKEN
    async with served(lab) as api:
        assert (await api.get("/health")).is_success and (await api.get("/ready")).is_success
        for headers in ({}, {"Authorization": "Bearer no"}, {"Cookie": f"{gate.COOKIE}=9e9.x"}):
            assert kind_of(await api.get("/runs", headers=headers)) == (401, "credentials")
        assert (await api.post("/session", json={"token": "no"})).status_code == 401

        signed_in = await api.post("/session", json={"token": TOKEN})
        assert TOKEN not in signed_in.headers["set-cookie"]
        assert (await api.get("/runs")).is_success
        foreign = await api.post("/runs", json=GOAL, headers={"Origin": "https://elsewhere.test"})
        assert foreign.status_code == 403
        await api.delete("/session")
        assert (await api.get("/runs")).status_code == 401

        monkeypatch.setattr(gate, "SESSION_SECONDS", -1)
        await api.post("/session", json={"token": TOKEN})
        assert (await api.get("/runs")).status_code == 401


async def test_a_remote_caller_keeps_to_the_folders_and_the_ceiling(lab, tmp_path):
    shared, private = write_folder(tmp_path / "shared"), write_folder(tmp_path / "shared-not")
    (tmp_path / "shared" / "way-out").symlink_to(private)
    limits = {"DOGGEDLY_FOLDERS": shared, "DOGGEDLY_MAX_BUDGET": "0.5"}
    lab.variables |= {"DOGGEDLY_TOKEN": TOKEN, **limits}
    async with served(lab) as api:
        api.headers["Authorization"] = f"Bearer {TOKEN}"
        run = (await api.post("/runs", json=GOAL | {"sources": [shared]})).json()
        assert run["budget_usd"] == (await api.get("/choices")).json()["monthly_budget_usd"] == 0.5
        monitor = {"name": "m", "goal": GOAL, "every": "1d"}
        hook = f"{lab.web.url}/a-secret-path"
        assert (await api.post("/monitors", json=monitor | {"webhook": hook})).is_success

        outside = (private, f"{shared}/../shared-not", f"{shared}/way-out", "~")
        for method, path, body in (
            *(("POST", "/runs", GOAL | {"sources": [source]}) for source in outside),
            ("POST", "/runs", GOAL | {"budget": 0.6}),
            ("POST", "/runs", GOAL | {"persona": f"{private}/x.toml"}),
            ("POST", "/runs", GOAL | {"prompts": private}),
            ("PUT", f"/runs/{run['id']}/budget", {"usd": 0.6}),
            ("POST", f"/runs/{run['id']}/redirect", {"sources": [private]}),
            ("POST", "/monitors", monitor | {"name": "n", "markdown": [shared]}),
            ("PATCH", "/monitors/m", {"monthly_budget": 0.6}),
            ("PATCH", "/monitors/m", {"goal": {"source": private}}),
        ):
            assert kind_of(await api.request(method, path, json=body)) == (403, "forbidden"), body

        secrets = [TOKEN, "a-secret-path", *(v for k, v in lab.variables.items() if "KEY" in k)]
        for path in ("/choices", "/runs", "/monitors", "/memory", "/openapi.json"):
            text = (await api.get(path)).raise_for_status().text
            assert not any(secret in text for secret in secrets)


@pytest.mark.parametrize(
    ("host", "token", "words"),
    [
        ("0.0.0.0", "", "needs DOGGEDLY_TOKEN"),
        ("127.0.0.1", "abc", "16"),
        ("127.0.0.1", "", "in use"),
    ],
)
async def test_it_does_not_start_unprotected_or_on_a_taken_port(host, token, words):
    settings = Settings.from_variables({"DOGGEDLY_TOKEN": token})
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(DoggedlyError, match=words):
        await app.serve(settings, host, taken.getsockname()[1], pytest.fail)
