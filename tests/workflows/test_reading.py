"""How much of a document a model reads, and what it takes from it."""

import asyncio
import re
import threading

import pytest

from testkit.pages import ANSWER, QUESTION
from testkit.standins.models import Fault, Refusal
from testkit.standins.researcher import searching, sensible, sentences_in
from testkit.standins.web import Page

# It shares no word with the question, so no ranking would choose it.
NEEDLE = "Each dynamo yields ten million watts."


def long_page(lines=4000, **planted):
    text = [f"Entry {n} of the log notes that sluice {n} was oiled." for n in range(lines)]
    for at, line in planted.items():
        text[int(at[1:])] = line
    return Page("Skerry log", "\n".join(text))


def taking(*starts):
    def analyze(call):
        found = [(n, text) for n, text in sentences_in(call).items() if text.startswith(starts)]
        return {"facts": [{"from": n, "to": n, "claim": text} for n, text in found]}

    return analyze


def shown(lab):
    return [text for call in lab.calls("analyze") for text in sentences_in(call).values()]


async def read_log(lab, page, **options):
    lab.web.pages["/log"] = page
    return await lab.research(sources=[f"{lab.web.url}/log"], **options)


def partly_read(report):
    return [gap for gap in report.gaps if "read only in part" in gap]


async def test_a_long_document_is_read_whole_once_in_windows_side_by_side(lab):
    together = threading.Barrier(3, timeout=30)
    lab.researcher.first("analyze", *[lambda call: (together.wait(), take(call))[1]] * 3)
    lab.researcher.always("analyze", take := taking(NEEDLE, ANSWER))

    report = await read_log(lab, long_page(n3777=NEEDLE, n5=ANSWER))

    assert {fact.quote for fact in report.facts} == {NEEDLE, ANSWER}
    assert len(shown(lab)) == len(set(shown(lab))) == 4000
    assert (report.status, partly_read(report)) == ("complete", [])
    assert report.usage.cost_usd == pytest.approx(lab.billed_usd)


async def test_facts_grow_with_what_the_text_offers(lab):
    lab.researcher.always("analyze", taking("Entry"))
    report = await read_log(lab, long_page(50))
    assert len(report.facts) == 50


async def test_with_little_money_the_best_passages_are_read_and_the_report_says_so(lab):
    lab.variables["LLM_FAST_MODEL"] = "claude-sonnet-5-6"

    report = await read_log(lab, long_page(12_000, n11777=ANSWER), budget=0.5)

    assert report.answer == ANSWER
    (gap,) = partly_read(report)
    share = int(re.search(r"Skerry log \((\d+)%\)", gap)[1])
    assert share == pytest.approx(100 * len(set(shown(lab))) / 12_000, abs=2)
    assert 20 < share < 80
    assert lab.billed_usd <= 0.5


async def test_later_rounds_read_on_without_reading_anything_twice(lab):
    lab.variables["LLM_FAST_MODEL"] = "claude-sonnet-5-6"
    lab.researcher.always("analyze", taking(NEEDLE, ANSWER))
    lab.researcher.first("reason", {"reread": [{"source": 1, "question": ""}]})

    report = await read_log(lab, long_page(5500, n5490=NEEDLE, n5=ANSWER), budget=0.5)

    assert {fact.quote for fact in report.facts} == {NEEDLE, ANSWER}
    assert re.search(r"S1 Skerry log .* only \d+% read", lab.calls("reason")[0].user)
    assert len(shown(lab)) == len(set(shown(lab))) == 5500
    assert not partly_read(report)


async def test_a_small_local_model_reads_the_best_windows_only(lab):
    lab.variables |= lab.model.openai_variables | {"LLM_MODEL": "openai:llama3"}
    lab.model.window = 8192

    report = await read_log(lab, long_page(n3777=ANSWER))

    assert (report.answer, len(lab.calls("analyze"))) == (ANSWER, 2)
    assert partly_read(report)


async def test_a_run_that_read_only_part_does_not_say_that_there_is_no_evidence(lab):
    lab.variables |= lab.model.openai_variables | {"LLM_MODEL": "openai:llama3"}
    lab.researcher.always("analyze", {"facts": []})
    report = await read_log(lab, long_page())
    assert (report.status, len(partly_read(report))) == ("partial", 1)


async def test_a_window_that_is_refused_costs_only_itself(lab):
    take = taking(NEEDLE)
    lab.researcher.always("analyze", lambda c: Refusal() if "Entry 7 of" in c.user else take(c))

    report = await read_log(lab, long_page(n3777=NEEDLE))

    assert NEEDLE in {fact.quote for fact in report.facts}
    assert partly_read(report)


async def test_a_source_is_read_again_for_a_new_question_without_a_new_fetch(lab):
    question = "What does one dynamo yield?"
    lab.researcher.always("analyze", lambda c: taking(NEEDLE if question in c.user else ANSWER)(c))
    lab.researcher.first("reason", *[{"reread": [{"source": 1, "question": question}]}] * 2)

    report = await read_log(lab, long_page(40, n30=NEEDLE, n5=ANSWER))

    first, second = lab.calls("analyze")
    assert [fact.quote for fact in report.facts] == [ANSWER, NEEDLE]
    assert f"- {ANSWER}" in second.user
    assert f"- {ANSWER}" not in first.user
    assert lab.web.fetches == ["/log"]


async def test_the_same_question_again_reads_nothing_again(lab):
    await read_log(lab, long_page(n3777=ANSWER))
    calls = len(lab.calls("analyze"))

    again = await read_log(lab, long_page(n3777=ANSWER))

    assert (again.answer, len(lab.calls("analyze"))) == (ANSWER, calls)


async def test_two_claims_on_one_sentence_are_two_facts(lab):
    claims = ["The barrage has 24 turbines.", "The barrage has 6 sluices."]
    facts = [{"from": 2, "to": 2, "claim": claim} for claim in (*claims, claims[0])]
    lab.researcher.always("analyze", {"facts": facts})
    page = Page("Skerry", "The barrage has 24 turbines and 6 sluices.\nIt stands on the estuary.")

    report = await read_log(lab, page)

    assert [fact.claim for fact in report.facts] == claims
    (remembered,) = await lab.client.memory.search("sluices")
    assert all(claim in remembered.claim for claim in claims)


async def test_a_claim_that_is_replaced_by_its_quote_stays_with_its_sub_question(lab):
    plan = [{"text": QUESTION}, {"text": "What else is known?"}]
    lab.researcher.first("plan", searching(QUESTION, sub_questions=plan))

    def analyze(call):
        facts = taking("Entry")(call)["facts"] + sensible(call)["facts"]
        wrong = {"claim": "The Skerry tidal barrage can produce 999 megawatts.", "on": 2}
        return {
            "facts": [each | (wrong if each["claim"] == ANSWER else {"on": 1}) for each in facts]
        }

    lab.researcher.always("analyze", analyze)

    await read_log(lab, long_page(20, n5=ANSWER))

    (call,) = (call for call in lab.calls("section") if ANSWER in call.user)
    assert "What else is known?" in call.user


def dear_reader(lab):
    lab.variables["LLM_FAST_MODEL"] = "claude-sonnet-5-6"
    lab.researcher.always("analyze", taking(NEEDLE, ANSWER))


async def start_holding(lab, page, **options):
    """Starts a run whose windows wait for the returned event, and waits for the first."""
    release, take = threading.Event(), taking(NEEDLE, ANSWER)
    lab.researcher.always("analyze", lambda call: (release.wait(30), take(call))[1])
    lab.web.pages["/log"] = page
    run_id = await lab.start(sources=[f"{lab.web.url}/log"], **options)
    async with asyncio.timeout(30):
        while not lab.calls("analyze"):
            await asyncio.sleep(0.05)
    return run_id, release


async def test_a_window_with_more_facts_than_a_reply_holds_is_asked_about_again(lab):
    def analyze(call):
        facts = taking("Entry")(call)["facts"]
        return {"facts": [each for each in facts if f"- {each['claim']}" not in call.user]}

    lab.researcher.always("analyze", analyze)
    report = await read_log(lab, long_page(100))
    assert (len(report.facts), len(lab.calls("analyze"))) == (100, 2)


async def test_a_run_that_is_finished_before_any_window_says_so(lab):
    run_id, release = await start_holding(lab, long_page(900))
    await lab.client.finish(run_id)
    report = await lab.result(run_id)
    release.set()

    assert "Skerry log (0%)" in partly_read(report)[0]


async def test_a_reading_that_failed_is_not_passed_off_as_done_the_next_time(lab):
    lab.researcher.always("analyze", Fault(400))
    await read_log(lab, long_page(40, n5=ANSWER, n30=NEEDLE))
    lab.researcher.always("analyze", taking(NEEDLE))

    again = await read_log(lab, long_page(40, n5=ANSWER, n30=NEEDLE))

    assert NEEDLE in {fact.quote for fact in again.facts}


async def test_a_reading_for_one_new_question_does_not_count_as_the_documents(lab):
    lab.variables |= lab.model.openai_variables | {"LLM_MODEL": "openai:llama3"}
    lab.researcher.first("reason", {"reread": [{"source": 1, "question": "Entry 700 sluice 700"}]})

    report = await read_log(lab, long_page(800, n5=ANSWER))

    first = {text for call in lab.calls("analyze")[:2] for text in sentences_in(call).values()}
    share = int(re.search(r"(\d+)%", partly_read(report)[0])[1])
    assert len(set(shown(lab))) > len(first)
    assert share == pytest.approx(100 * len(first) / 800, abs=2)


async def test_a_follow_up_reads_a_page_that_shares_no_word_with_it(lab):
    lab.researcher.always("analyze", taking(ANSWER))
    lab.web.pages = {"/log": long_page(40, n5=ANSWER, n30=NEEDLE)}
    first = await lab.research()
    lab.researcher.always("analyze", taking(NEEDLE))

    follow_up = await lab.research("Generator output?", follows=first.id)

    assert NEEDLE in {fact.quote for fact in follow_up.facts}


async def test_a_banned_page_is_read_no_further(lab):
    run_id, release = await start_holding(lab, long_page(9000))
    await lab.client.redirect(run_id, ban=["127.0.0.1"])
    release.set()
    report = await lab.result(run_id)

    assert len(lab.calls("analyze")) <= 16
    assert not partly_read(report)


async def test_money_kept_for_later_rounds_is_spent_on_reading_if_none_follows(lab):
    dear_reader(lab)
    report = await read_log(lab, long_page(5500, n5490=NEEDLE, n5=ANSWER), budget=0.5)
    assert {fact.quote for fact in report.facts} == {NEEDLE, ANSWER}


async def test_a_higher_cap_reads_the_rest_of_a_document_after_the_run_has_ended(lab):
    dear_reader(lab)
    first = await read_log(lab, long_page(5500, n5490=NEEDLE, n5=ANSWER), budget=0.25)
    assert partly_read(first)

    await lab.client.set_budget(first.id, 2)
    second = await lab.result(first.id)

    assert (second.version, partly_read(second)) == (2, [])
    assert len(shown(lab)) == len(set(shown(lab))) == 5500


async def test_addresses_that_the_limit_leaves_out_are_named(lab):
    urls = [f"{lab.web.url}{path}" for path in lab.web.pages]
    report = await lab.research(sources=urls, max_sources=3)
    assert [gap for gap in report.gaps if "no room" in gap and urls[3] in gap]


async def test_of_a_large_table_the_best_rows_are_read(lab, tmp_path):
    rows = [f"Sluice number {n},oiled in the week of {n % 52}" for n in range(4000)]
    rows[3777] = "Skerry barrage power,240 megawatts"
    (sheet := tmp_path / "log.csv").write_text("\n".join(["Item,Note", *rows]))

    report = await lab.research(sources=[str(sheet)])

    assert "240 megawatts" in report.answer
    assert len(lab.calls("analyze")) <= 3
    assert partly_read(report)
