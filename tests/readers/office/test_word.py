import pytest

from doggedly.core.evidence import Link
from doggedly.core.text.passages import split_document
from tests.readers.office.files import blocks, read, relations, xml, zipped

RAISED = '<w:vertAlign w:val="superscript"/>'
LOWERED = '<w:vertAlign w:val="subscript"/>'


def word(body, members=None, **parts):
    named = {f"word/{name}.xml": xml(f"w:{name}", part) for name, part in parts.items()}
    main = {"word/document.xml": xml("w:document", f"<w:body>{body}</w:body>")}
    return read(zipped(main | named | (members or {})))


def run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(*runs, settings=""):
    content = "".join(each if each.startswith("<") else run(each) for each in runs)
    return f"<w:p><w:pPr>{settings}</w:pPr>{content}</w:p>"


def styled(style, text):
    return paragraph(text, settings=f'<w:pStyle w:val="{style}"/>')


def table(*rows):
    cells = ("".join(f"<w:tc>{c if '<' in c else paragraph(c)}</w:tc>" for c in e) for e in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{each}</w:tr>' for each in cells)}</w:tbl>"


def field(instruction, result="", form=""):
    middle = f'<w:r><w:fldChar w:fldCharType="separate"/></w:r>{run(result)}' if result else ""
    return (
        f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{form}</w:ffData></w:fldChar></w:r>'
        f"<w:r><w:instrText>{instruction}</w:instrText></w:r>{middle}"
        '<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (["25 ", '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>', "g"], "25 μg"),
        (["25 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "g"], "25 μg"),
        (["25 ", field('SYMBOL 109 \\f "Symbol"'), "g"], "25 μg"),
        (["25 ", '<w:r><w:sym w:font="Rare" w:char="F06D"/></w:r>', "g"], "25 \ufffdg"),
        (['<w:r><w:sym w:font="Symbol" w:char="F02D"/></w:r>', "4 °C"], "−4 °C"),
        (["<w:r><w:noBreakHyphen/></w:r>", "4 °C"], "-4 °C"),
        (["Paid ", '<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>'], "Paid ✓"),
        (["10", run("-", RAISED), run("6", RAISED)], "10^-6"),
        (["10", run("6", '<w:position w:val="6"/>')], "10^6"),
        (["$49", run("99", RAISED)], "$49.99"),
        (["the 2", run("nd", RAISED), " of CO", run("2", LOWERED)], "the 2nd of CO2"),
        (["101", run("2", LOWERED)], "101_2"),
        (["may ", run("not ", "<w:dstrike/>"), "sublet"], "may [struck out: not] sublet"),
        (["may ", run("not ", '<w:strike w:val="0"/>'), "sublet"], "may not sublet"),
        (["may ", run("not ", "<w:vanish/>"), "sublet"], "may sublet"),
        (["may ", f"<w:moveFrom>{run('not ')}</w:moveFrom>", "sublet"], "may sublet"),
        (["may ", run("not ", '<w:sz w:val="2"/>'), "sublet"], "may sublet"),
        (["See ", field("REF _Ref1", "2.2")], "See 2.2"),
        (["Pets ", field("FORMCHECKBOX", form="<w:checkBox><w:checked/></w:checkBox>")], "Pets ☒"),
        (["Pets ", field("FORMCHECKBOX", form="<w:checkBox/>")], "Pets ☐"),
        (["Rent: ", f"<w:sdt><w:sdtContent>{run('900')}</w:sdtContent></w:sdt>"], "Rent: 900"),
        (["Rent 100", "<w:r><w:tab/></w:r>", "200"], "Rent 100; 200"),
    ],
)
def test_a_line_reads_as_it_is_shown(runs, text):
    assert word(paragraph(*runs)).text == text


def test_a_drop_down_list_shows_its_choice():
    form = (
        '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Yes"/><w:listEntry w:val="No"/>'
        "</w:ddList>"
    )
    assert word(paragraph("Pets: ", field("FORMDROPDOWN", form=form))).text == "Pets: No"


def math(tag, **parts):
    inner = (f"<m:{k}>{v if '<' in v else term(v)}</m:{k}>" for k, v in parts.items())
    return f"<m:{tag}>{''.join(inner)}</m:{tag}>"


def term(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


@pytest.mark.parametrize(
    ("equation", "text"),
    [
        (term("2×") + math("sSup", e="10", sup="−5"), "2×10^-5"),
        (term("1") + math("f", num="1", den="2"), "1 1/2"),
        (math("f", num="a+b", den="2c"), "(a+b)/(2c)"),
        (math("sSup", e=math("f", num="a", den="b"), sup="n+1"), "(a/b)^(n+1)"),
        (math("sSub", e="x", sub="1") + term("2"), "x_1 2"),
        (math("rad", deg="", e="x+1"), "√(x+1)"),
        (math("rad", deg="3", e="8"), "8^(1/3)"),
        (math("nary", sub="0", sup="1", e="x"), "∫_0^1 x"),
        (math("func", fName="log", e=math("d", e="x")), "log(x)"),
        (math("func", fName="cos", e=math("f", num="nx", den="L")), "cos((nx)/L)"),
    ],
)
def test_equations(equation, text):
    assert word(paragraph(f"<m:oMath>{equation}</m:oMath>")).text == text


def test_styles_hide_and_strike_text():
    styles = (
        '<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
        '<w:style w:styleId="Advice"><w:basedOn w:val="Secret"/></w:style>'
        '<w:style w:styleId="Old"><w:rPr><w:strike/></w:rPr></w:style>'
    )
    body = styled("Advice", "Offer 800.") + paragraph(run("900", '<w:rStyle w:val="Old"/>'), " 950")
    assert word(body, styles=styles).text == "[struck out: 900] 950"


def level(depth, series, pattern, more=""):
    return (
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{series}"/>'
        f'<w:lvlText w:val="{pattern}"/>{more}</w:lvl>'
    )


NUMBERING = (
    '<w:abstractNum w:abstractNumId="0">'
    + level(0, "upperRoman", "Article %1")
    + level(1, "decimal", "%1.%2", '<w:isLgl/><w:pStyle w:val="Clause"/>')
    + level(2, "lowerLetter", "(%3)")
    + level(3, "lowerRoman", "%4.")
    + '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    '<w:num w:numId="2"><w:abstractNumId w:val="0"/></w:num>'
    '<w:num w:numId="3"><w:abstractNumId w:val="0"/>'
    '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num>'
)
NUMBERED = '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>'
STYLES = (
    f'<w:style w:styleId="H"><w:name w:val="heading 1"/>{NUMBERED}</w:style>'
    f'<w:style w:styleId="Clause"><w:name w:val="heading 2"/>{NUMBERED}</w:style>'
)


def item(depth, text="x", number=1, more=""):
    numbered = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>'
    return paragraph(text, settings=numbered + more)


@pytest.mark.parametrize(
    ("items", "labels"),
    [
        ([0, 1, 2, 2, 3, 1, 2], "Article I|1.1|(a)|(b)|i.|1.2|(a)"),
        ([0, 1, 0, 1, 1], "Article I|1.1|Article II|2.1|2.2"),
        ([0, item(0, number=2)], "Article I|Article II"),
        ([0, item(0, number=3), item(0, number=3)], "Article I|Article IX|Article X"),
        ([0, item(0, "<w:del/>", more="<w:rPr><w:del/></w:rPr>"), 0], "Article I|Article II"),
    ],
)
def test_clause_numbers(items, labels):
    body = "".join(item(each) if isinstance(each, int) else each for each in items)
    lines = [each.removeprefix("- ") for each in blocks(word(body, numbering=NUMBERING))]
    assert lines == [f"{each} x" for each in labels.split("|")]


def test_headings_are_numbered_through_styles_and_a_clause_stays_a_sentence():
    clause = "Late payment bears interest of four percent a year."
    body = styled("H", "Payment") + styled("Clause", "Invoices") + styled("Clause", clause)
    assert blocks(word(body, styles=STYLES, numbering=NUMBERING)) == [
        "# Article I Payment",
        "## 1.1 Invoices",
        "## 1.2",
        f"1.2 {clause}",
    ]


def test_a_paragraph_whose_end_is_deleted_runs_on():
    body = paragraph("The rent is ", settings="<w:rPr><w:del/></w:rPr>") + paragraph("900.")
    assert word(body).text == "The rent is 900."


def test_notes_follow_their_paragraph_and_comments_stand_apart():
    marks = (f'<w:r><w:{kind}Reference w:id="2"/></w:r>' for kind in ("endnote", "comment"))
    document = word(
        paragraph("Rent is 10", *marks) + paragraph("It is due monthly."),
        endnotes=f'<w:endnote w:id="2">{paragraph("Before tax.")}</w:endnote>',
        comments=f'<w:comment w:id="2">{paragraph("Make it 12.")}</w:comment>',
    )
    assert blocks(document) == [
        "Rent is 10[i]",
        "[i] Before tax.",
        "It is due monthly.",
        "# Comments",
        "## On “Rent is 10[i]”",
        "Make it 12.",
    ]


def test_a_field_that_never_ends_hides_nothing_after_its_paragraph():
    body = paragraph('<w:r><w:fldChar w:fldCharType="begin"/></w:r>') + paragraph("It is 900.")
    assert word(body).text == "It is 900."


def test_a_text_box_is_read_once():
    box = f"<w:txbxContent>{paragraph('Keep dry.')}</w:txbxContent>"
    both = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    body = paragraph("Store it.", f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>")
    assert blocks(word(body)) == ["Store it.", "Keep dry."]


def test_links_and_page_margins():
    body = paragraph(
        f'<w:hyperlink r:id="hyperlink">{run("Rates")}</w:hyperlink>',
        " and ",
        field('HYPERLINK "https://example.org/b"', "terms"),
    )
    targets = relations(hyperlink="https://example.org/a", header="header.xml")
    document = word(
        f'{body}<w:sectPr><w:headerReference r:id="header"/></w:sectPr>',
        {"word/_rels/document.xml.rels": targets},
        header=paragraph("Draft") + paragraph("Page 1 of 3"),
    )
    assert blocks(document) == ["Rates and terms", "# Page margins", "Draft"]
    assert document.links == (
        Link(url="https://example.org/a", text="Rates"),
        Link(url="https://example.org/b", text="terms"),
    )


def test_a_table_has_its_caption_and_loses_its_deleted_rows():
    rows = table(["Site", "Depth"], ["North", "61"], ["South", "9"])
    head, row, rest = rows.rpartition("<w:tr>")
    body = f"{head}{row}<w:trPr><w:del/></w:trPr>{rest}" + styled("Caption", "Depths (m)")
    assert blocks(word(body)) == [
        "Table: Depths (m)",
        "| Site | Depth |\n| --- | --- |\n| North | 61 |",
    ]


def test_a_first_row_of_words_is_a_header_only_if_it_stands_out():
    bold = [paragraph(run(text, "<w:b/>")) for text in ("Name", "Role")]
    assert word(table(bold, ["Ann", "Chair"])).text.startswith("| Name | Role |\n| ---")
    assert word(table(["Bob", "Clerk"], ["Ann", "Chair"])).text.startswith("|  |  |\n| ---")


@pytest.mark.parametrize(
    ("title", "creator", "saved", "stated"),
    [
        ("Gate report", "Ann Lee; Bo Li", "2025-05-02", ("Gate report", 2, "2025-05-02")),
        ("Word Document", "Microsoft Office User", "2025-05-02", ("The gate", 0, None)),
        ("Minutes of 2019", "Ann Lee", "2020-01-01", ("The gate", 1, None)),
    ],
)
def test_properties_are_kept_unless_a_template_left_them(title, creator, saved, stated):
    core = xml(
        "cp:coreProperties",
        f"<dc:title>{title}</dc:title><dc:creator>{creator}</dc:creator>"
        f"<t:created>2020-01-01</t:created><t:modified>{saved}</t:modified>",
    )
    document = word(styled("Heading1", "The gate"), {"docProps/core.xml": core})
    assert (document.title, len(document.authors), document.published) == stated


def test_a_lettered_clause_has_the_line_that_introduces_it_as_context():
    split = split_document(word(paragraph("The buyer shall not:") + item(2), numbering=NUMBERING))
    assert (split.context(1), split.sentence(1)) == ("The buyer shall not:", "(a) x")


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("Late payment", "## Late payment"),
        ("Do not pay in cash.", "Do not pay in cash."),
        ("Total $500", "Total $500"),
        ("Due: 4 May", "Due: 4 May"),
    ],
)
def test_a_bold_line_is_a_heading_unless_it_states_something(line, written):
    body = styled("heading 1", "Terms") + paragraph(run(line, "<w:b/>")) + paragraph("It is due.")
    assert blocks(word(body)) == ["# Terms", written, "It is due."]


def test_a_bold_clause_is_level_with_the_heading_that_is_numbered_like_it():
    clause = item(1).replace("<w:rPr></w:rPr><w:t>x", "<w:rPr><w:b/></w:rPr><w:t>Notice")
    body = styled("H", "Payment") + styled("Clause", "Invoices") + clause + paragraph("In May.")
    assert "## 1.2 Notice" in blocks(word(body, styles=STYLES, numbering=NUMBERING))
