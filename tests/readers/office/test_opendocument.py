import pytest

from tests.readers.office.files import blocks, read, xml, zipped

LOOKS = {
    "struck": 's:text-line-through-style="solid"',
    "hidden": 't:display="none"',
    "raised": 's:text-position="super 58%"',
}
STYLES = "".join(
    f'<s:style s:name="{name}"><s:text-properties {look}/></s:style>'
    for name, look in LOOKS.items()
) + (
    '<s:style s:name="advice" s:parent-style-name="hidden"/>'
    '<s:style s:name="skipped"><s:drawing-page-properties p:visibility="hidden"/></s:style>'
    '<t:outline-style><t:outline-level-style t:level="1" s:num-format="I" s:num-suffix="."/>'
    '</t:outline-style><t:list-style s:name="clauses">'
    '<t:list-level-style-number t:level="1" s:num-format="1" s:num-suffix="."/>'
    '<t:list-level-style-number t:level="2" s:num-format="1" t:display-levels="2"/></t:list-style>'
)


def opendocument(body, kind="text", members=None):
    content = f"<o:styles>{STYLES}</o:styles><o:body><o:{kind}>{body}</o:{kind}></o:body>"
    parts = {
        "mimetype": f"application/vnd.oasis.opendocument.{kind}",
        "content.xml": xml("o:document-content", content),
    }
    return read(zipped(parts | (members or {})))


def span(style, text):
    return f'<t:span t:style-name="{style}">{text}</t:span>'


@pytest.mark.parametrize(
    ("line", "text"),
    [
        (f"may {span('struck', 'not')} sublet", "may [struck out: not] sublet"),
        (f"may {span('advice', 'not')} sublet", "may sublet"),
        (f"10{span('raised', '-6')}<t:s/>m", "10^-6 m"),
        ('may <t:hidden-text t:is-hidden="true">not</t:hidden-text> sublet', "may sublet"),
    ],
)
def test_a_line_reads_as_it_is_shown(line, text):
    assert opendocument(f"<t:p>{line}</t:p>").text == text


def test_headings_and_clauses_have_their_numbers():
    inner = "<t:list><t:list-item><t:p>In May</t:p></t:list-item></t:list>"
    body = (
        '<t:h t:outline-level="1">Terms</t:h>'
        '<t:list t:style-name="clauses"><t:list-item><t:p>Deliver</t:p></t:list-item></t:list>'
        '<t:list t:style-name="clauses" t:continue-numbering="true">'
        f"<t:list-item><t:p>Pay</t:p>{inner}</t:list-item></t:list>"
    )
    assert blocks(opendocument(body)) == ["# I. Terms", "1. Deliver", "2. Pay", "2.1 In May"]


def test_deletions_and_hidden_sections_are_dropped_and_notes_kept():
    body = (
        "<t:tracked-changes><t:deletion><t:p>It is 800.</t:p></t:deletion></t:tracked-changes>"
        '<t:section t:display="none"><t:p>It is 700.</t:p></t:section>'
        "<t:p>It is 900<t:note><t:note-citation>1</t:note-citation>"
        "<t:note-body><t:p>Before tax.</t:p></t:note-body></t:note>.</t:p>"
    )
    assert blocks(opendocument(body)) == ["It is 900[1].", "[1] Before tax."]


def test_a_table_with_merged_cells():
    def cell(text, more=""):
        return f"<b:table-cell {more}><t:p>{text}</t:p></b:table-cell>"

    rows = [cell("Site") + cell("Vans"), cell("North", 'b:number-rows-spanned="2"') + cell("4")]
    rows.append(f"<b:covered-table-cell/>{cell('6')}")
    table = f"<b:table>{''.join(f'<b:table-row>{row}</b:table-row>' for row in rows)}</b:table>"
    assert opendocument(table).text.endswith("| --- | --- |\n| North | 4 |\n| North | 6 |")


def test_a_formula_stays_in_its_sentence():
    formula = xml("m:math", "<m:msup><m:mn>10</m:mn><m:mn>5</m:mn></m:msup>")
    body = '<t:p>It holds <d:frame><d:object x:href="./Object 1"/></d:frame> cells.</t:p>'
    document = opendocument(body, members={"Object 1/content.xml": formula})
    assert document.text == "It holds 10^5 cells."


def test_slides():
    def frame(kind, text):
        return f'<d:frame p:class="{kind}"><d:text-box><t:p>{text}</t:p></d:text-box></d:frame>'

    pages = (
        f'<d:page d:style-name="skipped">{frame("title", "Old plans")}</d:page>'
        f"<d:page>{frame('outline', 'Two vans')}{frame('title', 'Plans')}"
        f"<p:notes>{frame('notes', 'Say it slowly.')}</p:notes></d:page>"
    )
    document = opendocument(pages, "presentation")
    assert document.title == "Plans"
    assert blocks(document) == [
        "# Slide 2: Plans",
        "Two vans",
        "## Speaker notes",
        "Say it slowly.",
    ]


def test_a_chart_shows_dates_and_leaves_gaps_blank():
    rows = "".join(
        f"<table-row>{''.join(f'<table-cell><p>{e}</p></table-cell>' for e in row)}</table-row>"
        for row in (("", "Us", "Them"), ("45292", "4", "NaN"))
    )
    chart = f'<chart><chart><axis axis-type="date"/><table>{rows}</table></chart></chart>'
    members = {"c/content.xml": f"<all><body>{chart}</body></all>"}
    document = opendocument('<d:frame><d:object x:href="./c"/></d:frame>', members=members)
    assert document.text.endswith("| 2024-01-01 | 4 |  |")
