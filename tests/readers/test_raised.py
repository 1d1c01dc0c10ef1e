import re

import pytest

from doggedly.readers.raised import raised_text


@pytest.mark.parametrize(
    ("marked", "written"),
    [
        ("2×10{5} cells", "2×10^5 cells"),
        ("10{−6} m", "10^-6 m"),
        ("up to 2{31} rows", "up to 2^31 rows"),
        ("40 km{2} of land", "40 km^2 of land"),
        ("9.8 m/s{2}", "9.8 m/s^2"),
        ("5 mg kg{–1}", "5 mg kg^-1"),
        ("x{n+1} grows", "x^(n+1) grows"),
        ("(a + b){2}", "(a + b)^2"),
        ("x{2}/4", "x^2/4"),
        ("R{2} = 0.9", "R^2 = 0.9"),
        ("Ca{2+} ions", "Ca^2+ ions"),
        ("dated by {14}C.", "dated by ^14C."),
        ("$49{99} each", "$49.99 each"),
        ("$1,249.{99}", "$1,249.99"),
        ("1.249{99} €", "1.249,99 €"),
        ("2{1}⁄2 cups", "2 1⁄2 cups"),
        ("add {3}/4 cup", "add 3/4 cup"),
        ("5{1/2} inches", "5 1/2 inches"),
        ("the 21{st} of May", "the 21st of May"),
        ("le XIX{e} siècle", "le XIXe siècle"),
        ("M{me} Roux", "Mme Roux"),
        ("people a day.{3} The", "people a day.[3] The"),
        ("9 million pounds{4} and", "9 million pounds[4] and"),
        ("opened in 2019{2} and", "opened in 2019[2] and"),
        ("rose 12%{1,2}", "rose 12%[1,2]"),
        ("costs $49{1} a month", "costs $49[1] a month"),
        ("4,120{(1)}", "4,120[1]"),
        ("12.5{a}", "12.5[a]"),
        ("the agency (WHO){3–5}", "the agency (WHO)[3–5]"),
        ("in the U.S{2}", "in the U.S[2]"),
        ("as shown{[7]}", "as shown[7]"),
        ("{1}Department of Tides", "[1] Department of Tides"),
        ("Loomex{®} thread{*}", "Loomex® thread{*}"),
        ("a{ }b", "a b"),
    ],
)
def test_raised_text_keeps_its_meaning_on_the_line(marked, written):
    before, raised, after = re.split("[{}]", marked, maxsplit=2)
    assert before + raised_text(before, raised, after) + after == written
