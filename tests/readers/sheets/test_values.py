import pytest

from doggedly.readers.sheets.values import built_in_format, shown_number, shown_text


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (4006381333931.0, "General", "4006381333931"),
        (0.125, "0.0%", "12.5%"),
        (1.005, "#,##0.00", "1.01"),
        (-1234.5, '"$"#,##0.00_);\\("$"#,##0.00\\)', "($1,234.50)"),
        (1234.5, "#,##0.00 [$€-407]", "1,234.50 €"),
        (1234.5, "[$-407]0.0", "1234.5"),
        (1234.0, "#,##0 USD", "1,234 USD"),
        (2_500_000.0, '0.0,,"M"', "2.5M"),
        (-5.0, '[>=1000]0.0,"K";0', "-5"),
        (-5.0, "0.0;[Red]0.0", "-5.0"),
        (-5.0, '0;"Loss of "0', "Loss of 5"),
        (501.0, "00000", "00501"),
        (5.0, ";;;", ""),
        (45366.0, built_in_format(14), "2024-03-15"),
        (45366.0, "DD.MM.YYYY", "15.03.2024"),
        (45366.0, "[$-409]mmmm\\ d\\,\\ yyyy;@", "March 15, 2024"),
        (45366.0, '[$-411]ggge"年"m"月"d"日"', "2024-03-15"),
        (0.4375, "h:mm AM/PM", "10:30 AM"),
        (1.5, "[h]:mm", "36:00"),
        (-3.0, "yyyy-mm-dd", "-3"),
        (1e14, "yyyy-mm-dd", "100000000000000"),
    ],
)
def test_a_number_reads_as_displayed(number, code, shown):
    assert shown_number(number, code, False) == shown


def test_dates_may_count_from_1904():
    assert shown_number(43904.0, "yyyy-mm-dd", True) == "2024-03-15"


def test_a_format_may_hide_text():
    assert (shown_text("draft", ";;;"), shown_text("draft", "0.00")) == ("", "draft")
