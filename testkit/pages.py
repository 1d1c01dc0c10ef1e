"""A made-up subject, so that nothing about it can be known without reading."""

from testkit.standins.web import Page

QUESTION = "How much power does the Skerry tidal barrage produce?"
ANSWER = "The Skerry tidal barrage can produce 240 megawatts of power."
# What a run searches for last, as the answer has one source.
SECOND_SEARCH = "Skerry tidal barrage produce megawatts power source"
COST = "Construction cost 620 million euros in all."
# On a page that is read, but of no use to any question.
ASIDE = "Visitors often stop for lemon cake at a small kiosk near its northern gate."

PAGES = {
    "/output": Page("Skerry barrage output", f"{ANSWER}\n{ASIDE}"),
    "/turbines": Page(
        "Skerry barrage turbines",
        "The Skerry barrage has 24 turbines that turn on both ebb and flood.\n"
        "Divers inspect every blade each spring, when currents are at their weakest.",
    ),
    "/cost": Page(
        "An auditor's account",
        f"{COST}\nLoans were repaid over two decades, mostly out of regional taxes.",
    ),
    "/seals": Page(
        "Wildlife survey",
        "Grey seals returned to waters by Skerry's barrage within five years.\n"
        "Volunteers count them from a hide on every first Sunday in winter.",
    ),
}
# Each finds one page and no other.
NARROW_QUERIES = ("lemon cake", "divers blade", "grey seals", "regional taxes")


def write_folder(folder):
    folder.mkdir()
    for path, page in PAGES.items():
        paragraphs = page.text.replace("\n", "\n\n")
        (folder / f"{path[1:]}.md").write_text(f"# {page.title}\n\n{paragraphs}\n")
    return str(folder)
