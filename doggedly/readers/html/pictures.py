"""Puts words in place of icons, tick boxes and pictures."""

import re
from itertools import islice

from lxml.html import HtmlElement

from doggedly.readers.blocks import unwrap
from doggedly.readers.html.tree import HEADINGS, is_inside, set_text, text_of

# The tag of a picture's description, which is written after the paragraph that holds it.
PICTURE = "picture-description"

_TICK = re.compile(r"(?<![a-z])(?:check(?:mark)?|tick|done|yes)(?![a-z])")
_CROSS = re.compile(
    r"(?<![a-z])(?:cross|times|xmark|close|cancel|clear)(?![a-z])"
    r"|(?<!\S)(?:no|x)(?!\S)|[a-z]{2}-x(?:-circle|-mark|-lg|(?!\S))"
)
_ICON_FONT = re.compile(r"material-(?:icons|symbols)")
_NO_DESCRIPTION = re.compile(r"\S+\.\w{3,4}|(?:image|img|photo|picture|logo|icon)?[\W\d]*", re.I)
_NAMING = ("class", "name", "src", "href", "icon", "testid", "feather", "lucide")
_LONGEST_ICON_LABEL = 40
_WIDEST_ICON = 32


def describe_pictures(root: HtmlElement) -> None:
    for box in root.xpath("descendant::input[@type='checkbox'][ancestor::li or ancestor::td]"):
        if box.get("id") is None or box.get("disabled") is not None:  # not a menu's switch
            set_text(box, "☐ " if box.get("checked") is None else "☑ ")
    for value in root.xpath("//@class[contains(., 'material-')]"):
        if _ICON_FONT.search(value) and len(icon := value.getparent()) == 0:
            icon.set("data-icon", icon.text or "")  # the font draws this word as a picture
            icon.text = None
    for picture in list(root.iter("img")):
        _describe_picture(picture)
    drawings: dict[str, int] = {}
    for icon in root.xpath("descendant::svg[not(ancestor::svg)]") + _empty(root):
        label = _label(icon) if _may_speak(icon) else ""
        if not label and icon.tag == "svg" and _fills_cell(icon):
            # What it shows is not known, but cells that show the same get the same number.
            drawing = str([each.attrib for each in icon.iterdescendants()])
            label = f"[unnamed icon {drawings.setdefault(drawing, len(drawings) + 1)}]"
        if label or icon.tag == "svg":
            set_text(icon, f" {label} " if label else "", "span" if icon.tag == "svg" else icon.tag)
    labels = root.xpath("//@aria-label[ancestor::td or ../@role='img']")
    for value in labels + root.xpath("//@title[ancestor::td]"):
        if not text_of(holder := value.getparent()) and len(value) <= _LONGEST_ICON_LABEL:
            set_text(holder, f" {value} ", "span" if holder.tag == "img" else holder.tag)


def _empty(root: HtmlElement) -> list[HtmlElement]:
    """The elements that a style sheet may draw an icon in."""
    blank = (
        each
        for each in root.iter("i", "span", "td", "div", "ion-icon")
        if not (each.text or "").strip()
    )
    return [each for each in blank if each.attrib and len(each) == 0]


def _fills_cell(icon: HtmlElement) -> bool:
    for outer in islice(icon.iterancestors(), 3):
        is_labelled = outer.get("aria-label") or outer.get("title")
        if is_labelled or outer.tag in ("a", "button") or len(outer[:2]) > 1:
            break
        if outer.tag == "td":
            return not text_of(outer)
    return False


def _describe_picture(picture: HtmlElement) -> None:
    description = unwrap(picture.get("alt") or "")
    if description and not description.isascii() and not any(map(str.isalnum, description)):
        set_text(picture, description)  # an emoji
    elif _is_icon(picture, description):
        label = _label(picture) if _may_speak(picture) else ""
        set_text(picture, f" {label} " if label else "")
    elif not _NO_DESCRIPTION.fullmatch(description):
        picture.tag = PICTURE
        picture.set("alt", description)


def _is_icon(picture: HtmlElement, description: str) -> bool:
    width = picture.get("width", "")
    if re.fullmatch("[0-9]{1,3}", width) and int(width) <= _WIDEST_ICON:
        return True
    if len(description) > _LONGEST_ICON_LABEL:
        return False
    is_sign = re.search(r"icon|\b(?:check|tick|cross)", picture.get("src", "")[-60:])
    return bool(is_sign) or picture.getparent().tag in ("td", "th")


def _may_speak(icon: HtmlElement) -> bool:
    """Whether an icon states something, and does not just decorate a control or a heading."""
    if is_inside(icon, "pre", *HEADINGS):
        return False
    control = next(icon.iterancestors("a", "button", "summary"), None)
    return control is None or (is_inside(control, "td") and not text_of(control))


def _label(icon: HtmlElement) -> str:
    stated = (icon.get("aria-label"), icon.get("alt"), icon.findtext("title"), icon.get("title"))
    label = unwrap(next(filter(None, stated), ""))
    if not _NO_DESCRIPTION.fullmatch(label) or label in ("✓", "✔", "✗", "✘", "-", "+"):
        is_stated = icon.tag != "div" or icon.get("role") == "img"
        return label if is_stated and len(label) <= 2 * _LONGEST_ICON_LABEL else ""
    hints = [value[-99:] for each in (icon, *icon.iter("use")) for value in _hints(each)]
    hint = re.sub("(?<=[a-z])(?=[A-Z])", "-", " ".join(hints)).lower()
    sign = "✗" if _CROSS.search(hint) else "✓" if _TICK.search(hint) else ""
    if icon.tag == "div" or not sign:
        return ""
    is_listed = icon.tag == "td" or is_inside(icon, "td", "li", "dd", "p")
    return sign if is_listed and not _has_label_beside(icon) else ""


def _hints(icon: HtmlElement) -> list[str]:
    """The values of the attributes that may name what is drawn."""
    return [value for name, value in icon.items() if name.endswith(_NAMING)]


def _has_label_beside(icon: HtmlElement) -> bool:
    following = icon.getnext()
    return following is not None and bool(re.search("sr-only|hidden", following.get("class", "")))
