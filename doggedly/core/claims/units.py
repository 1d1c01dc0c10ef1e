"""Units and currencies, each as a base unit and a factor."""

import re
from functools import cache

Unit = tuple[str, float]

# Names are parted by commas. Symbols of up to three letters keep their case: mW is not MW.
_UNITS: dict[str, dict[float, str]] = {
    "%": {
        1: "%,percent,per cent,pct,prozent,pour cent,por ciento,por cento,per cento,procent,"
        "phần trăm,процентов,процента,パーセント,퍼센트"
    },
    "points": {1: "percentage point,percentage-point,prozentpunkt,điểm phần trăm,个百分点"},
    "USD": {1: "$,US$,USD,dollar,us dollar,u.s. dollar,us-dollar,dólar,đô la,美元,ドル,долларов"},
    "EUR": {1: "€,EUR,euro,欧元,ユーロ,евро"},
    "GBP": {1: "£,GBP,pound sterling,pounds sterling,bảng anh,英镑"},
    "JPY": {1: "¥,JPY,yen,円,日元"},
    "CNY": {1: "CNY,RMB,yuan,nhân dân tệ,元"},
    "INR": {1: "₹,INR,Rs,rupee"},
    "CHF": {1: "CHF,swiss franc,franken"},
    "VND": {1: "₫,VND,đồng,dong"},
    "m": {
        1e-9: "nm,nanometre,nanometer",
        1e-6: "µm,μm,micrometre,micrometer,micron",
        1e-3: "mm,millimetre,millimeter,毫米",
        0.01: "cm,centimetre,centimeter,zentimeter,厘米",
        0.0254: "inch,inches,zoll,英寸",
        0.3048: "ft,foot,feet,fuß,英尺",
        0.9144: "yd,yard",
        1: "m,metre,meter,mètre,metro,mét,米,メートル",
        1e3: "km,kilometre,kilometer,kilomètre,kilómetro,公里,千米,км",
        1609.344: "mi,mile,meile,dặm,英里",
    },
    "m²": {
        0.09290304: "sq ft,square foot,square feet",
        1: "m²,m2,square metre,square meter,quadratmeter,mét vuông,平方米",
        4046.856: "acre,英亩",
        1e4: "ha,hectare,hektar,公顷",
        1e6: "km²,km2,sq km,square kilometre,square kilometer,quadratkilometer,km vuông,平方公里",
        2589988.11: "sq mi,square mile",
    },
    "l": {
        1e-6: "µl,μl,µL,μL",
        1e-3: "ml,mL,millilitre,milliliter,毫升",
        1: "l,L,litre,liter,lít",
        1e3: "m³,m3,cubic metre,cubic meter,kubikmeter,mét khối,立方米",
    },
    "kg": {
        1e-12: "ng,nanogram",
        1e-9: "µg,μg,mcg,microgram",
        1e-6: "mg,milligram,milligramm,毫克",
        1e-3: "g,gram,gramm,gramme,克",
        0.02834952: "oz,ounce",
        0.45359237: "lb,lbs,磅",
        1: "kg,kilo,kilogram,kilogramm,kilogramme,公斤,千克,кг",
        1e3: "t,ton,tons,tonne,metric ton,tonelada,tấn,吨",
    },
    "s": {
        1e-3: "ms,millisecond,毫秒",
        1: "sec,second,sekunde,giây,秒",
        60: "min,minute,minuto,phút,分钟",
        3600: "h,hr,hrs,hour,stunde,heure,hora,giờ,小时,个小时,時間",
        86400: "day,days,tage,jour,día,días,ngày,天",
        604800: "wk,week,woche,semaine,semana,tuần,周",
        2629800: "month,monat,mois,meses,tháng,个月",
        31557600: "yr,yrs,year,jahr,jahre,ans,año,años,năm,年",
        315576000: "decade,jahrzehnt",
    },
    "mol": {1e-9: "nmol", 1e-6: "µmol,μmol", 1e-3: "mmol", 1: "mol"},
    "km/h": {1: "km/h,kph,kilometres per hour,kilometers per hour", 1.609344: "mph,miles per hour"},
    "°C": {1: "°C,° C,℃,degrees celsius,grad celsius,độ C,摄氏度"},
    "°F": {1: "°F,° F,℉,degrees fahrenheit"},
}
_PREFIXES = (
    (1, "", "", ""),
    (1e3, "k", "kilo", "千"),
    (1e6, "M", "mega", "兆"),
    (1e9, "G", "giga", "吉"),
    (1e12, "T", "tera", "太"),
)
_PREFIXED = {
    "W": ("watt,vatio", "瓦"),
    "Wh": ("watt-hour,watt hour,wattstunde,watt giờ,watt-giờ", "瓦时"),
    "Hz": ("hertz", "赫"),
    "V": ("volt", "伏"),
    "B": ("byte", "字节"),
}
_BEFORE = re.compile(r"(US\$|[$€£¥₹₫]|\b(?:USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|VND|Rs)\.?|百分之) ?\Z")


def unit_after(text: str, position: int) -> tuple[Unit | None, int]:
    """The unit that follows a number, and where it ends."""
    position_of_name = position + len(re.findall(r"^(?: de | |-|多)?", text[position:][:4])[0])
    match = _pattern().match(text, position_of_name)
    if not match or re.match(r"[$€£¥₹]\d", text[match.end() - 1 : match.end() + 1]):
        return None, position
    return _unit(match), match.end()


def unit_before(text: str, position: int) -> tuple[Unit | None, int]:
    """The currency that precedes a number, and where it starts."""
    match = _BEFORE.search(text, max(position - 5, 0), position)
    if not match:
        return None, position
    return _names().get(match[1].rstrip("."), ("%", 1)), match.start()


def units_named(text: str) -> set[Unit]:
    """Finds the units named anywhere in the text, as in the header of a table."""
    starts = (word.start() for word in re.finditer(r"(?<![A-Za-z'])\S", text))
    return {_unit(match) for start in starts if (match := _pattern().match(text, start))}


def _unit(match: re.Match[str]) -> Unit:
    name = match["word"] or match["symbol"]
    return _names().get(name) or _names()[name.casefold()]


@cache
def _names() -> dict[str, Unit]:
    names = {
        name: (base, factor)
        for base, factors in _UNITS.items()
        for factor, spellings in factors.items()
        for name in spellings.split(",")
    }
    for base, (words, ideographs) in _PREFIXED.items():
        for factor, symbol, prefix, ideograph in _PREFIXES:
            spelt = (prefix + word for word in words.split(","))
            for name in (symbol + base, ideograph + ideographs, *spelt):
                names[name] = (base, factor)
    del names["B"]
    return names | {name.casefold(): unit for name, unit in names.items() if len(name) > 3}


@cache
def _pattern() -> re.Pattern[str]:
    names = sorted(_names(), key=len, reverse=True)
    words = "|".join(re.escape(name) for name in names if len(name) > 3)
    symbols = "|".join(re.escape(name) for name in names if len(name) <= 3)
    return re.compile(
        rf"(?:(?ai:(?P<word>{words})(?:e?s|e?n|e)?)|(?P<symbol>{symbols}))"
        r"(?:(?<![a-zA-Zà-ỹ])|(?![a-zA-Zà-ỹ\d]))"
    )
