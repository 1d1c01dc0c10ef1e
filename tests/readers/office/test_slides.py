from tests.readers.office.files import blocks, read, relations, xml, zipped


def deck(*slides, members=None, hidden=()):
    names = {f"slide{at}": f"slides/{at}.xml" for at in range(len(slides))}
    listed = "".join(f'<p:sldId id="1" r:id="{key}"/>' for key in names)
    parts = {
        f"ppt/slides/{at}.xml": xml("p:sld", tree(shapes), 'show="0"' if at in hidden else "")
        for at, shapes in enumerate(slides)
    }
    main = f'<p:sldIdLst>{listed}</p:sldIdLst><p:sldSz cx="1000" cy="800"/>'
    parts["ppt/presentation.xml"] = xml("p:presentation", main)
    parts["ppt/_rels/presentation.xml.rels"] = relations(**names)
    return read(zipped(parts | (members or {})))


def tree(shapes):
    return f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>"


def run(text, look=""):
    return f"<a:r><a:rPr {look}/><a:t>{text}</a:t></a:r>"


def shape(*lines, at=(0, 0), kind=""):
    text = "".join(f"<a:p>{each if '<' in each else run(each)}</a:p>" for each in lines)
    placeholder = f'<p:ph type="{kind}"/>' if kind else ""
    return (
        f"<p:sp><p:nvSpPr><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr><p:spPr><a:xfrm>"
        f'<a:off x="{at[0]}" y="{at[1]}"/><a:ext cx="300" cy="100"/></a:xfrm></p:spPr>'
        f"<p:txBody>{text}</p:txBody></p:sp>"
    )


def graphic(content):
    data = f"<a:graphic><a:graphicData>{content}</a:graphicData></a:graphic>"
    return f"<p:graphicFrame>{data}</p:graphicFrame>"


def test_slides_keep_their_numbers_and_notes_and_hidden_ones_are_left_out():
    members = {
        "ppt/slides/_rels/2.xml.rels": relations(notesSlide="../notes.xml"),
        "ppt/notes.xml": xml("p:notes", tree(shape("Say it slowly.", kind="body"))),
    }
    last = shape("Two vans") + shape("Plans", kind="title") + shape("3", kind="sldNum")
    document = deck(shape("Depot", kind="title"), shape("Old"), last, members=members, hidden=[1])
    assert document.title == "Depot"
    assert blocks(document) == [
        "# Slide 1: Depot",
        "# Slide 3: Plans",
        "Two vans",
        "## Speaker notes",
        "Say it slowly.",
    ]


def test_columns_are_read_one_by_one_and_scraps_beside_the_slide_not_at_all():
    places = {"$29": (500, 110), "Pro": (500, 0), "$9": (0, 110), "Basic": (0, 0), "$1": (1200, 0)}
    shapes = "".join(shape(text, at=at) for text, at in places.items())
    grouped = f"<p:grpSp>{shape('Tax is extra.')}</p:grpSp>"
    assert blocks(deck(shapes))[1:] == ["Basic", "$9", "Pro", "$29"]
    assert blocks(deck(grouped))[1:] == ["Tax is extra."]


def test_numbers_and_struck_and_raised_text():
    numbered = '<a:pPr><a:buAutoNum type="alphaLcParenR" startAt="2"/></a:pPr>'
    price = run("$89", 'strike="sngStrike"') + run(" $59")
    power = run("10") + run("5", 'baseline="30000"')
    assert blocks(deck(shape(numbered + price, numbered + power)))[1:] == [
        "- b) [struck out: $89] $59",
        "- c) 10^5",
    ]


def test_a_table_with_a_merged_cell():
    def cell(text, merged=""):
        return f"<a:tc {merged}><a:txBody><a:p>{run(text)}</a:p></a:txBody></a:tc>"

    rows = [cell("Site") + cell("Vans"), cell("North") + cell("4")]
    rows.append(cell("", 'vMerge="1"') + cell("6"))
    table = graphic(f"<a:tbl>{''.join(f'<a:tr>{row}</a:tr>' for row in rows)}</a:tbl>")
    assert blocks(deck(table))[1] == "| Site | Vans |\n| --- | --- |\n| North | 4 |\n| North | 6 |"


def test_a_chart_gives_its_values_as_shown_and_a_diagram_its_words():
    def points(*values):
        return "".join(f'<c:pt idx="{at}"><c:v>{each}</c:v></c:pt>' for at, each in values)

    series = (
        f"<c:tx>{points((0, 'Late'))}</c:tx><c:cat>{points(*enumerate(['May', 'June']))}</c:cat>"
        f"<c:val><c:formatCode>0%</c:formatCode>{points((1, 0.04))}</c:val>"
    )
    chart = (
        f"<c:chart><c:title><a:p>{run('Deliveries')}</a:p></c:title>"
        f"<c:plotArea><c:barChart><c:ser>{series}</c:ser></c:barChart></c:plotArea></c:chart>"
    )
    diagram = f"<d:ptLst><d:pt><d:t><a:p>{run('Sort')}</a:p></d:t></d:pt></d:ptLst>"
    members = {
        "ppt/slides/_rels/0.xml.rels": relations(chart="../c.xml", diagramData="/ppt/d.xml"),
        "ppt/c.xml": xml("c:chartSpace", chart),
        "ppt/d.xml": xml("d:dataModel", diagram),
    }
    shapes = graphic('<c:chart r:id="chart"/>') + graphic('<d:relIds r:dm="diagramData"/>')
    assert blocks(deck(shapes, members=members))[1:] == [
        "Table: Deliveries (chart)",
        "|  | Late |\n| --- | --- |\n| June | 4% |",
        "- Sort",
    ]
