import pytest

from doggedly.readers.html.markup import html_to_text

TEX = "<annotation encoding='application/x-tex'>k=10^{5}</annotation>"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Press <button>Save</button> by <time>17:00</time>.", "Press Save by 17:00."),
        ("$49<sup>99</sup>", "$49.99"),
        ("$49<span class='price-cents'>99</span>", "$49.99"),
        ("10<sup>−</sup><sup>6</sup> m<sup>2</sup>", "10^-6 m^2"),
        ("10<span style='vertical-align:super'>5</span>", "10^5"),
        ("1<sup>1</sup>/<sub>2</sub> cups", "1 1/2 cups"),
        ("a day.<sup>3</sup> It", "a day.[3] It"),
        ("about 10<sup><a href='#n'>3</a></sup>", "about 10[3]"),
        ("CO<sub>2</sub> and V<sub>max</sub>", "CO2 and V_max"),
        ("<span class='a'>Team</span><span class='b'>$29</span>", "Team $29"),
        ("<span class='a'>1,2</span><span class='b'>00</span>", "1,200"),
        ("<ruby>東<rp>(</rp><rt>ひがし</rt></ruby>京", "東京"),
        (
            "<math><mfrac><mn>3</mn><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow></mfrac></math>",
            "3/(a+1)",
        ),
        ("<math><msup><mn>10</mn><mn>5</mn></msup></math>", "10^5"),
        (
            f"<span><span><math><mi>k</mi>{TEX}</math></span>"
            "<span aria-hidden=true>k=105</span></span>",
            "k=10^5",
        ),
        ("<span class='MathJax_Preview'>x2</span><script type='math/tex'>x^2</script>", "x^2"),
        ("Good <img alt='👍' src='a.png'>", "Good 👍"),
        (
            "Gates<img alt='A gate at dusk' src='a.png'> open.",
            "Gates open.\n\nPicture: A gate at dusk",
        ),
        ("Gates<img alt='IMG_01.jpg' src='a.png'>", "Gates"),
    ],
)
def test_running_text(markup, text):
    assert html_to_text(f"<p>{markup}</p>") == text


@pytest.mark.parametrize(
    ("icon", "word"),
    [
        ("<svg><title>Included</title></svg>", "Included"),
        ("<span role='img' aria-label='No'><svg></svg></span>", "No"),
        ("<img src='a.png' alt='Yes'>", "Yes"),
        ("<i class='icon' title='Soon'></i>", "Soon"),
        ("<i class='fa fa-check'></i>", "✓"),
        ("<svg><use href='#icon-cross'/></svg>", "✗"),
        ("<i class='material-icons'>close</i>", "✗"),
        ("<i class='fa fa-check'></i><span class='sr-only'>Yes</span>", "Yes"),
        ("<input type='checkbox' checked disabled>", "☑"),
    ],
)
def test_an_icon_in_a_cell_is_read(icon, word):
    table = f"<table><tr><th>Feature</th><th>Pro</th></tr><tr><td>Backups</td><td>{icon}</td></tr>"
    assert html_to_text(table).endswith(f"| Backups | {word} |")


def test_lists_keep_their_depth_and_their_marks():
    text = html_to_text(
        "<ol start='4'><li>Gates<ol type='a'><li>North</ol><li value='9'>Locks</ol>"
    )
    assert text == "4. Gates\n\n  - (a) North\n\n9. Locks"


def test_code_loses_its_line_numbers():
    lines = "<span class='lineno'>1</span>a = 1\n<span class='lineno'>2</span>b = 2"
    assert html_to_text(f"<pre>{lines}</pre>") == "```\na = 1\nb = 2\n```"


@pytest.mark.parametrize(
    "markup",
    [
        "<p>Table 2. Widths</p><div><table>{}</table></div>",
        "<figure><table>{}</table><figcaption>Table 2. Widths</figcaption></figure>",
    ],
)
def test_a_caption_beside_a_table_belongs_to_it(markup):
    rows = "<thead><th>Gate</th><th>Width</th></thead><tr><td>North</td><td>61</td></tr>"
    caption, table = html_to_text(markup.format(rows)).split("\n\n")
    assert caption.startswith("Table: ") and caption.endswith("Widths")
    assert table.startswith("| Gate | Width |")


@pytest.mark.parametrize("tag", ["blockquote", "div", "font"])
def test_nothing_is_lost_however_deep_it_lies(tag):
    deep = f"<{tag}>" * 3000 + "<p>Deep.</p><p hidden>Hidden.</p>" + f"</{tag}>" * 3000
    assert html_to_text(f"{deep}<p>After.</p>") == "Deep.\n\nAfter."


def test_text_outside_the_body_is_read():
    page = "<html><head><title>T</title><main>One.</main><p>Two.</p></body></html><p>Three.</p>"
    assert html_to_text(page) == "One.\n\nTwo.\n\nThree."


def test_roles_make_a_table():
    def row(role, *cells):
        return (
            f"<div role='row'>{''.join(f'<div role={role}>{each}</div>' for each in cells)}</div>"
        )

    grid = f"<div role='table'>{row('columnheader', 'Plan', 'Seats')}{row('cell', 'Pro', 5)}</div>"
    assert html_to_text(grid) == "| Plan | Seats |\n| --- | --- |\n| Pro | 5 |"
