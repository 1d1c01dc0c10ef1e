"""Recognises a page that stands in front of the content, or in its place, yet is served with 200.

An article may discuss CAPTCHAs or end in an offer to subscribe, so words alone never decide: the
page must also hold little else.
"""

import re
from dataclasses import dataclass

from doggedly.core.evidence import Document

# Lengths in characters of the extracted text.
_LONGEST_BLOCK_PAGE = 5000
_LONGEST_NOTICE = 1500


@dataclass(frozen=True)
class _BlockPage:
    """`titles` match a whole part of the title or a whole first line; `phrases` match anywhere.

    A phrase decides only when the sentences that have neither a phrase nor a word of `vocabulary`
    come to at most `room` characters.
    """

    cause: str
    titles: str
    phrases: str
    vocabulary: str
    room: int


_BLOCK_PAGES = (
    _BlockPage(
        "The site showed a bot check instead of the page.",
        titles=r"just a moment|one moment,? please|attention required|access denied"
        r"|are you a (ro)?bot|(ro)?bot (check|verification)|human verification"
        r"|pardon our interruption|client challenge|access to this page has been denied"
        r"|making sure you're not a bot|(vercel )?security checkpoint|request rejected",
        phrases=r"(verify|verifying|confirm|prove|sure|know) (that )?you('re| are) "
        r"(a human|human|not a (ro)?bot)|checking (if the site connection is secure|your browser)"
        r"|enable javascript and cookies to continue|please enable js and disable any ad ?blocker"
        r"|(complete|solve) the (following )?(security check|captcha|challenge) (to|below)"
        r"|select all (squares|images) (with|containing)|unusual (traffic|activity) from your"
        r"|made us think you were a bot|incapsula incident id|you have been blocked"
        r"|press (&|and) hold to confirm|dass sie (ein mensch|kein roboter) sind"
        r"|que vous (êtes (un )?humain|n'êtes pas un robot)|que (eres|es) (un )?(ser )?humano"
        r"|请完成安全验证|ロボットではないことを",
        vocabulary=r"browser|javascript|cookie|captcha|security|\b(ro)?bots?\b|ray id|request",
        room=300,
    ),
    _BlockPage(
        "The page is behind a paywall or a login.",
        titles=r"subscribe to (read|continue)|subscription required|(log|sign) ?in required"
        r"|(log|sign) ?in to continue",
        phrases=r"(subscribe|(sign|log) ?(in|up)|register|create (a free|an) account)"
        r"( (now|today|for free))? to (continue reading|keep reading|unlock (this|the)"
        r"|(read|view|access) (this|the (full|rest)))"
        r"|to (continue|keep) reading\b[^.]{0,40}\b(subscribe|(sign|log) ?(in|up)|register)"
        r"|this (article|story|content|post) is (only |exclusively )?(available |reserved )?"
        r"(only )?(for|to) (our )?(paid |paying |premium )?(subscribers|members)"
        r"|you('ve| have) (reached|used|read) (all )?(of )?your [^.]{0,30}(articles?|stories)"
        r"|(article|contenu) est réservée? aux abonnés|(nur|exklusiv) für abonnenten"
        r"|jetzt abonnieren und weiterlesen|suscríbete para seguir leyendo"
        r"|exclusivo para (suscriptores|assinantes)|有料会員限定|订阅后继续阅读",
        vocabulary=r"subscri|(sign|log) ?in|per (week|month)|unlimited|cancel any|abonn|suscri",
        room=600,  # for the teaser
    ),
    _BlockPage(
        "The site showed a cookie notice instead of the page.",
        titles=r"before you continue( to \w+)?|we value your privacy|bevor sie (zu \w+ )?"
        r"(fortfahren|weitergehen)|avant de continuer|antes de continuar",
        phrases=r"\bwe (and our [\w ]{0,20}partners )?use cookies|(web)?site uses cookies"
        r"|(accept|reject) all cookies|(must|please) (accept|enable) cookies"
        r"|we and our [\w ]{0,20}partners (store|process)|wir (verwenden|nutzen) cookies"
        r"|(verwendet|nutzt) cookies|utilis(ons|e) des cookies|(utilizamos|usamos) cookies",
        vocabulary=r"cookie|consent|privacy|partner|personali[sz]|\bads\b|advertis|accept|reject"
        r"|settings|preferences|\byour?\b|zustimm|einwillig|datenschutz|akzeptier|werbung"
        r"|publici|aceptar|aceitar|privacidad",
        room=150,
    ),
    _BlockPage(
        'The site showed a "not found" page.',
        titles=r"(oops\W+)?((error )?404( error)?\W*)?((page|file|article) )?not found(\W*404)?"
        r"|error 404|404( error)?|(404\W*)?(seite nicht gefunden|page (introuvable|non trouvée)"
        r"|página (no|não) encontrada|页面不存在|ページが見つかりません)",
        phrases=r"(page|article|content) (that )?you('re| are| were|'ve| have)? "
        r"(looking for|requested|trying to \w+) (\w+ ){0,2}?(not|no longer|\w+n't|cannot"
        r"|(re)?moved|deleted)|we (can't|cannot|couldn't|could not) (seem to )?find (the|that|this)"
        r" page|th(is|at) page (could not be found|can't be found|does(n't| not) exist"
        r"|no longer exists)|requested url \S* ?was not found on this server"
        r"|seite (wurde|konnte) (leider )?nicht gefunden|cette page n'existe (pas|plus)"
        r"|página que buscas? no existe|您访问的页面不存在|お探しのページは見つかりません",
        vocabulary=r"\b404\b|home ?page|search|sorry|\blink|\burl\b",
        room=200,
    ),
)


def block_cause(document: Document) -> str | None:
    """Why this is not the page that was asked for, or None if it seems to be."""
    if len(document.text) > _LONGEST_BLOCK_PAGE:
        return None
    text, title = _plain(document.text), _plain(document.title[:300])
    headings = [*re.split(r"\s[|·•–—-]\s", title), text.partition("\n")[0]]
    headings = [heading.strip(" #.…!?") for heading in headings]
    sentences = re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n+", text)
    for kind in _BLOCK_PAGES:
        titled = any(re.fullmatch(kind.titles, heading) for heading in headings)
        worded = re.search(kind.phrases, text) is not None
        if not (titled or worded):
            continue
        if titled and worded and len(text) <= _LONGEST_NOTICE:
            return kind.cause
        own = f"{kind.phrases}|{kind.vocabulary}"
        if sum(len(s) for s in sentences if not re.search(own, s)) <= kind.room:
            return kind.cause
    return None


def _plain(text: str) -> str:
    return text.lower().replace("’", "'").strip()
