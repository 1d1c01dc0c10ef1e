import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doggedly.core.claims import dates_in, invented, opposed, quantities_in, unsupported

EVIDENCE = [
    "It made 1,200 GWh in 2019, or 3.5% of demand. See https://grid.example/2031/data.",
    "The operator, Tides.com, called it a quiet and lasting success.",
]
PLANT = "The Rance plant in France opened on 26 November 1966 and has a capacity of 240 megawatts."
COST = "The three dams cost 1,200 million dollars, and their output fell 12% in 2012."
GERMAN = "Die drei Dämme kosteten 1,2 Milliarden Dollar und wurden am 3. Mai 2012 eröffnet."
CHINESE = "该电站于1966年11月26日启用，装机容量为24万千瓦，耗资12亿美元，有三台机组。"
VIETNAMESE = "Ba con đập có chi phí 1,2 tỷ USD và được khánh thành ngày 3 tháng 5 năm 2012."


@pytest.mark.parametrize(
    "text",
    [
        "It made 1200 GWh in 2019.",
        "Das sind 3,5 % des Bedarfs.",
        "２０１９年",
        "The data is at https://grid.example/2031/data/.",
        "The data is at grid.example/2031/data, says tides.com.",
        "It was “A quiet and  lasting success.”",
        'It was "a quiet … lasting success".',
        'A so-called "barrage" in Node.js and/or os.path, e.g. this.',
        "What Norway does not know about CO2",
    ],
)
def test_a_heading_may_hold_any_words(text):
    assert invented(text, EVIDENCE) == []


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("It made 200 GWh.", "200 GWh"),
        ("It met 35% of demand.", "35%"),
        ("It met 5% of demand.", "5%"),
        ("Output in 2031", "2031"),
        ("See https://grid.example/other", "https://grid.example/other"),
        ("See www.other.example", "www.other.example"),
        ("See other.example/report for more.", "other.example/report"),
        ("See Barrage-Facts.org for more.", "Barrage-Facts.org"),
        ("See ides.com for more.", "ides.com"),
        ("Write to press@tides.com.", "press@tides.com"),
        ('It was "a loud and passing failure".', "a loud and passing failure"),
    ],
)
def test_what_is_invented_is_named(text, named):
    [complaint] = invented(text, EVIDENCE)
    assert named in complaint
    assert complaint in unsupported(text, EVIDENCE)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("The 3 dams cost $1.2 billion.", COST),
        ("The dams cost US$1.2bn.", COST),
        ("The output of the dams declined by twelve per cent.", COST),
        ("The plant has a capacity of 0.24 GW.", PLANT),
        ("The plant has a capacity of two hundred and forty megawatts.", PLANT),
        ("The plant has a capacity of more than 200 MW.", PLANT),
        ("The plant opened on Nov. 26th, 1966.", PLANT),
        ("The plant opened on 1966-11-26.", PLANT),
        ("The plant opened on 11/26/1966.", PLANT),
        ("The plant opened in the 1960s.", PLANT),
        ("It cost $1.2 billion.", "It cost 1,234 million dollars."),
        ("It serves 3 million homes or more.", "It serves 3 to 5 million homes."),
        (
            "The WHO praised the Italian plan.",
            "The World Health Organization praised Italy's plan.",
        ),
        ("The drug did not lower mortality.", "The drug failed to lower mortality."),
        ("The drug is not effective.", "The drug is ineffective."),
        ("The drug lowers mortality.", "The drug not only lowers mortality but is cheap."),
        ("Costs fell.", "Sales rose sharply, while costs fell."),
        ("Rance is smaller than Sihwa.", "Sihwa is larger than Rance."),
        ("Sales rose 12% in the year.", "Revenue rose 12% in the year."),
        ("1.2 kg", "It weighs 1,200 grams."),
        ("yes", "The laptop has a backlit keyboard."),
        ("no", "The laptop lacks a backlit keyboard."),
        ("Frankreich", PLANT),
        ("Das Kraftwerk in Frankreich wurde am 26.11.1966 mit 240 Megawatt eröffnet.", PLANT),
        ("Die drei Dämme kosteten 1.200 Mio. US-Dollar, und die Leistung sank um 12 %.", COST),
        ("Ba con đập tốn 1,2 tỷ đô la và sản lượng giảm 12% vào năm 2012.", COST),
        ("Nhà máy ở Pháp mở cửa ngày 26 tháng 11 năm 1966.", PLANT),
        ("法国朗斯电站于1966年11月26日启用，容量为240兆瓦。", PLANT),
        ("三座大坝耗资12亿美元，产量下降了百分之十二。", COST),
        ("The 3 dams cost $1.2 billion and opened on May 3, 2012.", GERMAN),
        ("The three dams cost $1,200 million and opened on May 3, 2012.", VIETNAMESE),
        ("The 240 MW plant with three units opened in November 1966 for $1.2 billion.", CHINESE),
    ],
)
def test_a_true_sentence_passes(text, quote):
    assert unsupported(text, [quote]) == []


@pytest.mark.parametrize(
    ("text", "quote", "named"),
    [
        ("The plant has 240 billion megawatts.", PLANT, "240 billion megawatts"),
        ("The plant has nine hundred gigawatts.", PLANT, "nine hundred gigawatts"),
        ("The plant has 240 GW.", PLANT, 'which have "240 megawatts"'),
        ("The plant has 240 MWh.", PLANT, "240 MWh"),
        ("The plant has a capacity of 240 turbines.", PLANT, "240"),
        ("The dams cost €1.2 billion.", COST, "€1.2 billion"),
        ("The four dams cost $1.2 billion.", COST, "four"),
        ("Their output rose 12%.", COST, '"rose" where the quotes say "fell"'),
        ("rose 12%", "fell 12%", "rose"),
        ("Output rose 12%.", "Output rose in 2012.", "12%"),
        ("It was -5 °C.", "It was 5 °C.", "-5"),
        ("The plant opened on 27 November 1966.", PLANT, "27 November 1966"),
        ("The plant opened in October 1966.", PLANT, "October 1966"),
        ("The plant in Spain opened in 1966.", PLANT, "Spain"),
        ("Peter Smith led the team.", "John Smith led the team.", "Peter Smith"),
        ("The team is from Australia.", "The team is from Austria.", "Australia"),
        ("The strain was H5N1.", "The strain was H1N1.", "H5"),
        ("The plant never opened.", PLANT, "negat"),
        ("The drug lowers mortality.", "The drug doesn't lower mortality.", "negate"),
        (
            "The drug is safe for children.",
            "There is no sign that the drug is safe for children.",
            "negation",
        ),
        ("The drug is effective.", "The drug is ineffective.", "ineffective"),
        ("Sales fell sharply, while costs rose.", "Sales rose sharply, while costs fell.", "fell"),
        ("The dam collapsed and killed thousands.", "The dam opened in 1966.", "nothing in common"),
        (
            "It has 9 gates and a lock.",
            "It has 5 gates and a lock. It is 9.",
            "where the sentence has",
        ),
        ("It was built by NASA.", "It was built by EDF.", "NASA"),
        ("1.3 kg", "It weighs 1.2 kg.", "1.3 kg"),
        ("Die Dämme kosteten 1,2 Billionen Dollar.", COST, "1,2 Billionen"),
        ("Das Werk hat neunhundert Megawatt.", PLANT, "neunhundert"),
        ("Nhà máy mở cửa ngày 26 tháng 10 năm 1966.", PLANT, "tháng 10"),
        ("大坝耗资1.2亿美元。", COST, "1.2亿美元"),
        ("The dams opened on March 5, 2012.", GERMAN, "March 5"),
        ("The plant has 24 MW.", CHINESE, "24 MW"),
    ],
)
def test_an_altered_sentence_is_told_what_is_wrong(text, quote, named):
    assert named in " ".join(unsupported(text, [quote]))


def test_a_name_may_be_run_together_in_a_files_name():
    evidence = ["We paid 12 million.", "NORTHSEA_2023_report"]
    assert not unsupported("In all North Sea paid 12 million.", evidence)
    assert unsupported("In all South Bay paid 12 million.", evidence)


def test_a_header_gives_the_unit_and_the_scale():
    table = ["| Rance | 240 | 1,200 |", "| Plant | Capacity (MW) | Cost ($ millions) |"]
    assert unsupported("Rance has 240 megawatts and cost $1.2 billion.", table) == []
    assert unsupported("Rance has 240 km.", table)
    assert unsupported("Rance has 240 gigawatts.", table)


def test_a_dateline_gives_the_year():
    assert unsupported("It opened on 3 May 2020.", ["It opened on May 3.", "2020-05-04"]) == []


PLANTS = ["Rance, opened in 1966, has 240 MW.", "Sihwa, opened in 2011, has 254 MW."]


@pytest.mark.parametrize(
    "text",
    [
        "Together Rance and Sihwa have 494 MW.",
        "Sihwa is ahead by 14 MW.",
        "Sihwa has 5.8% more.",
        "Sihwa has 1.06 times as much.",
        "Sihwa opened 45 years later.",
    ],
)
def test_only_an_inference_may_calculate(text):
    assert unsupported(text, PLANTS, inference=True) == []
    assert unsupported(text, PLANTS)


@pytest.mark.parametrize(
    "text",
    [
        "Sihwa is ahead by 15 MW.",
        "Sihwa is 14 km ahead.",
        "Sihwa is ahead of Annapolis.",
        "See a.org",
    ],
)
def test_an_inference_may_not_invent(text):
    assert unsupported(text, PLANTS, inference=True)


def test_quantities_have_a_base_unit_and_a_position():
    text = "In 2019 COVID-19 cost $1.2 billion, 3 km and twenty-one jobs."
    found = [(each.value, each.unit, text[each.start : each.end]) for each in quantities_in(text)]
    assert found == [(1.2e9, "USD", "$1.2 billion"), (3000, "m", "3 km"), (21, "", "twenty-one")]


def test_quantities_agree_within_their_rounding():
    rounded, exact, other = quantities_in("1.2 GW; 1,234 MW; 1,300 MW")
    assert rounded.agrees_with(exact)
    assert not rounded.agrees_with(other)


def test_dates_have_their_parts_and_a_position():
    text = "From 3 May 2020 to June 2021, then 2024."
    found = [(*each[:3], text[each.start : each.end]) for each in dates_in(text)]
    assert found == [
        (2020, 5, 3, "3 May 2020"),
        (2021, 6, None, "June 2021"),
        (2024, None, None, "2024"),
    ]


def test_two_sources_are_opposed_only_about_the_same_thing():
    assert opposed("Exports rose last year.", "Exports fell last year.")
    assert not opposed("Exports rose last year.", "The river fell overnight.")


PIECES = [*"019.,-/ %$年月万点十İſ\n", "May", "one", "million", "not", "about ", "km", "9" * 400]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_any_text_supports_itself(text):
    assert unsupported(text, [text]) == []
