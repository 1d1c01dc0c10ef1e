"""Whole extractive reports, from a document to Markdown."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from doggedly.core.evidence import Document
from doggedly.core.extractive.quoting import compose
from doggedly.core.report import Usage
from doggedly.core.run.steps import SynthesizeStep
from doggedly.core.text.passages import split_document
from doggedly.core.writing.draft import finish_report
from doggedly.reports import render
from tests.core.pages import excerpt, memory_of

ROWS = "\n".join(f"| Town{number} | {number} | 7 |" for number in range(300))
TOWNS = f"| Town | Population | Area |\n| --- | --- | --- |\n{ROWS}\n| Tessin | 4100 | 24 |"
CHINESE = "青藏铁路连接西宁和拉萨。青藏铁路全长1956公里。二期工程于2001年开工。列车配有供氧设备。"
JAPANESE = (
    "東京タワーは港区にある電波塔である。東京タワーは1958年に完成した。夜は明るく照らされる。"
)
THAI = (
    "กรุงเทพมหานครเป็นเมืองหลวงของประเทศไทยและมีประชากรมากที่สุด "
    "แม่น้ำเจ้าพระยายาว 372 กิโลเมตรและไหลลงสู่อ่าวไทย "
    "ชาวนาปลูกข้าวในที่ราบภาคกลางมาเป็นเวลานานหลายร้อยปี"
)


def report_on(question, text, **document):
    memory = memory_of(question, {"": text})
    source = memory.sources[1].model_copy(update={"document": Document(text=text, **document)})
    memory = replace(memory, sources={1: source})
    step = SynthesizeStep(run_id="run", brief=memory.brief, version=1, stop_reason="criteria_met")
    return finish_report(compose(memory), memory, step, Usage(), datetime.now(UTC))


def test_a_quote_from_a_pdf_is_cited_with_its_page():
    text = "Pumps hum.\n\nThe barrier has nine gates."
    report = report_on("How many gates has the barrier?", text, page_starts=(0, 12, 12))
    assert [fact.page for fact in report.facts if "nine" in fact.quote] == [3]
    assert "nine gates. [1] (p. 3)" in render(report, "markdown")
    written = report.model_copy(update={"model": "some-model", "answer": "Nine."})
    written = written.model_copy(update={"sections": ()})
    assert "> The barrier has nine gates. (p. 3)" in render(written, "markdown")


def test_a_row_answers_by_its_header_and_is_shown_under_it():
    report = report_on("What is the population of Tessin?", TOWNS)
    assert (report.status, report.answer) == ("complete", "| Tessin | 4100 | 24 |")
    assert (report.facts[0].header, report.facts[0].page) == ("| Town | Population | Area |", None)
    table = "| Town   | Population | Area |\n| Tessin | 4100       | 24   |"
    assert table in render(report, "markdown")


def test_a_model_sees_the_header_of_any_row():
    page = split_document(Document(text=TOWNS))
    shown = [page.sentence(at) for at in excerpt(page, "Tessin", 60)]
    assert (shown[0], shown[-1]) == ("| Town | Population | Area |", "| Tessin | 4100 | 24 |")


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        (CHINESE, "青藏铁路全长多少公里？", "青藏铁路全长1956公里。"),
        (CHINESE, "二期工程是什么时候开工的？", "二期工程于2001年开工。"),
        (CHINESE, "青藏铁路的票价和时刻表是什么？", None),
        ("大坝位于宜昌市。大坝高181米。", "大坝有多高？", "大坝高181米。"),
        (CHINESE, "月球有多重？", None),
        (JAPANESE, "東京タワーはいつ完成しましたか？", "東京タワーは1958年に完成した。"),
        (THAI, "แม่น้ำเจ้าพระยายาวเท่าไร", "แม่น้ำเจ้าพระยายาว 372 กิโลเมตรและไหลลงสู่อ่าวไทย"),
    ],
    ids=range(7),
)
def test_languages_without_spaces(text, question, answer):
    report = report_on(question, text)
    assert (report.answer, report.status == "complete") == (answer, bool(answer))
    assert not answer or f"{answer} [1]" in render(report, "markdown")


def test_a_report_without_spaces_keeps_to_its_length():
    filler = ["".join(chr(0x5000 + 200 * row + at) for at in range(200)) for row in range(10)]
    report = report_on("青藏铁路", "".join(f"青藏铁路{words}。" for words in filler))
    assert sum(len(section.sentences) for section in report.sections) == 3
