import pytest

from doggedly.core.evidence import Document
from doggedly.web.block_pages import block_cause

PROSE = "Sea otters keep urchins in check, and kelp forests recover where they return. "


@pytest.mark.parametrize(
    ("title", "text", "cause"),
    [
        ("Just a moment...", "news.example needs to review your connection.", "bot check"),
        ("news.example", "Verifying you are human. This may take a few seconds.", "bot check"),
        ("Search", "Solve the following challenge to go on.", "bot check"),
        ("", "Bitte bestätigen Sie, dass Sie kein Roboter sind.", "bot check"),
        ("Otters return", PROSE * 3 + "\n\nSubscribe now to continue reading.", "paywall"),
        ("Otters return", "You’ve reached your limit of free articles.", "paywall"),
        ("Loutres", "Cet article est réservé aux abonnés.", "paywall"),
        (
            "News",
            "We and our 412 partners use cookies. " + "You can change your settings. " * 60,
            "cookie",
        ),
        ("Before you continue", "Choose an option below.", "cookie"),
        ("Page not found | Daily News", "Try one of our sections.", "not found"),
        ("Daily News", "# 404\n\nNothing lives here.", "not found"),
        ("Daily News", "Sorry, the page you’re looking for doesn’t exist.", "not found"),
        ("", "お探しのページは見つかりませんでした。", "not found"),
    ],
)
def test_walls_are_named(title, text, cause):
    assert cause in block_cause(Document(title=title, text=text))


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Otters", "Otters eat urchins."),
        ("Flight 404", "Flight 404 was not found until May."),
        ("Access denied to inspectors", "Inspectors were turned away on Monday."),
        ("404 Not Found - HTTP reference", "The status tells a client that it is absent. " * 8),
        ("How CAPTCHAs work", 'Sites ask you to "verify you are human". ' + PROSE * 6),
        ("Otters return", PROSE * 12 + "Subscribe to read the rest of our coverage."),
        ("Otters return", "We use cookies. " + PROSE * 3),
        ("Baking", "Cookies need butter. Accept no substitute."),
    ],
)
def test_real_pages_pass(title, text):
    assert block_cause(Document(title=title, text=text)) is None
