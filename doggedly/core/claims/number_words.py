"""The words for numbers and their scales, by language."""

from functools import cache

_SMALL = {
    "en": "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen",
    "de": "null ein/eins/eine/einen/einem/einer zwei/beide/beiden drei vier fünf sechs sieben acht "
    "neun zehn elf zwölf dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn",
    "fr": "zéro un/une deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze "
    "quinze seize",
    "es": "cero un/uno/una dos tres cuatro cinco seis siete ocho nueve diez once doce trece "
    "catorce quince dieciséis diecisiete dieciocho diecinueve",
    "vi": "linh/lẻ một/mốt hai ba bốn/tư năm/lăm sáu bảy tám chín mười",
}
_TENS = {
    "en": "twenty thirty forty fifty sixty seventy eighty ninety",
    "de": "zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig",
    "fr": "vingt trente quarante cinquante soixante septante quatre-vingt/quatre-vingts nonante",
    "es": "veinte/veinti treinta cuarenta cincuenta sesenta setenta ochenta noventa",
}
_ORDINALS = {
    "en": "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    "de": "erste zweite dritte vierte fünfte sechste siebte achte neunte zehnte",
    "fr": "premier/première deuxième troisième quatrième cinquième",
    "es": "primero/primera/primer segundo/segunda tercero/tercera/tercer cuarto quinto",
    "vi": "nhất nhì",
}
_SCALES = {
    1e3: "thousand tausend tsd mille mil mila duizend nghìn ngàn тыс тысяч тысячи tys 천",
    1e4: "만",
    1e5: "lakh",
    1e6: "million mn mln mio millionen millón millones milhão milhões milione milioni miljoen "
    "milionów triệu млн миллиона миллионов juta milyon",
    1e7: "crore",
    1e8: "억",
    1e9: "billion bn bln mrd milliarde milliarden milliard milliards bilhão bilhões miliardo "
    "miliardi miljard mld tỷ tỉ млрд миллиарда миллиардов miliar milyar",
    1e12: "trillion tn trn billionen bio billón billones трлн 조",
}
_SMALL_SCALES: dict[str, dict[str, float]] = {
    "en": {"dozen": 12, "hundred": 100},
    "de": {"dutzend": 12, "hundert": 100, "billion": 1e12},
    "fr": {"cent": 100, "cents": 100, "millions": 1e6, "billion": 1e12},
    "es": {"cien": 100, "ciento": 100, "cientos": 100},
    "vi": {"mươi": 10, "chục": 10, "trăm": 100},
}
SPELT_LANGUAGES = frozenset({*_SMALL, "zh", "ja", ""})


@cache
def cardinals(language: str) -> dict[str, int]:
    small, tens = _counted(_SMALL, language, 0), _counted(_TENS, language, 2)
    return small | {word: 10 * value for word, value in tens.items()}


@cache
def ordinals(language: str) -> dict[str, int]:
    words = _counted(_ORDINALS, language, 1)
    endings = ("", "n", "r", "s", "m") if language == "de" else ("",)
    return {word + ending: value for word, value in words.items() for ending in endings}


@cache
def scales(language: str) -> dict[str, float]:
    large = {word: value for value, words in _SCALES.items() for word in words.split()}
    if language == "en":
        del large["mil"], large["bio"]
    return large | _SMALL_SCALES.get(language or "en", {})


def _counted(table: dict[str, str], language: str, first: int) -> dict[str, int]:
    entries = enumerate(table.get(language or "en", "").split(), first)
    return {word: value for value, words in entries for word in words.split("/")}
