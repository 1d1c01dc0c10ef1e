import httpx
import pytest

from benchmarks.analysts import has_reached
from benchmarks.briefs import Quote, Source, Stage, plain, stage_of
from testkit.standins.site import SiteServer
from testkit.standins.web import TAVILY_KEY, TAVILY_PATH

LOW = "The pump starts when the level falls below the mark of the low tank."
HIGH = "The pump starts when the level falls below the mark of the **high** tank."
TEXT = f"{LOW} It hums.\n\n{HIGH} It rattles."
POINT = "the level falls below the mark of the high tank. It rattles"


@pytest.mark.parametrize(
    ("quotes", "prompt", "stage"),
    [
        ([], f"[1] {LOW}", Stage.READ),
        ([], f"[3] {HIGH}\n[4] It rattles.", Stage.SHOWN),
        ([Quote("It rattles.", cited=True)], TEXT, Stage.SHOWN),
        ([Quote(LOW, cited=True)], TEXT, Stage.SHOWN),
        ([Quote(HIGH, cited=False), Quote(LOW, cited=True)], TEXT, Stage.TAKEN),
        ([Quote(HIGH, cited=True)], TEXT, Stage.CITED),
    ],
)
def test_a_point_needs_a_fact_at_its_own_place(quotes, prompt, stage):
    assert stage_of(POINT, [Source("pumps", TEXT, quotes)], [plain(prompt)]) is stage


def test_a_quote_in_a_search_result_is_not_a_page_read():
    assert stage_of(POINT, [], [plain(TEXT)]) is Stage.MISSED


def test_evidence_needs_half_of_each_items_figures_or_words():
    figures = [f"1,{number}00" for number in range(10)]
    table, prose = " ".join(figures), "Sales fell as the strike closed both plants"
    assert has_reached([table], [" | ".join(figures[:3]), " ".join(figures[3:5])])
    assert not has_reached([table], [" ".join([*figures[:4], "21,400"])])
    assert has_reached([prose], ["[1] Sales fell as\n[2] the strike closed."])
    assert not has_reached([table, prose], [table, "Sales fell as the strike"])


def test_a_site_is_searched_by_its_text_and_served_as_it_is():
    filler = "Valves are made of brass. " * 40
    files = {
        "a/pumps.html": f"<title>Pumps</title><p>{filler}</p><p>Impellers wear.</p>".encode(),
        "index.html": b"<title>Home</title><nav>Impellers</nav><a href='a/pumps.html'>Pumps</a>",
    }
    with SiteServer(files) as site:
        key = {"Authorization": f"Bearer {TAVILY_KEY}"}
        found = httpx.post(site.url + TAVILY_PATH, json={"query": "impeller"}, headers=key)
        (hit,) = found.json()["results"]
        assert (hit["title"], site.name_of(hit["url"])) == ("Pumps", "a/pumps.html")
        assert hit["content"].endswith("Impellers wear.")
        assert httpx.get(hit["url"]).content == files["a/pumps.html"]
        assert site.billed_usd > 0
