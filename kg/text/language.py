"""Telling English from Spanish."""

import re

from kg.errors import InputError
from kg.text.tokens import word_set, words

LANGUAGES = ("en", "es")
_ENGLISH = word_set("the of and is are was were with without not or in to for there this that it be at on has any")
_SPANISH = word_set(
    "el la los las de del y que en un una es con sin ni por para se al lo su pero muy nada nunca hay mi tiene esta "
    "tampoco niega presenta refiere fiebre dolor tos llueve"
)
_ENGLISH_SPELLING = re.compile(r"[wk]|th|sh|ph|ss|ff|ee|tion|(?:ing|ed|ly|[bcfgmpt]s?|[^aeiou]y)$")
_SPANISH_SPELLING = re.compile(r"(?:cion|ciones|dad|mente|ad[ao]s?|id[ao]s?|iv[ao]s?|\w\w[^o]os?|ias)$")


def guess_language(text: str) -> str:
    """`"es"` where the common words and the spelling of the opening lean to Spanish, otherwise `"en"`.

    >>> guess_language("No hay fiebre"), guess_language("No fever")
    ('es', 'en')
    """
    opening = text[:2000].lower()
    lean = sum(opening.count(sign) for sign in "ñáíóú¿¡")
    for word in words(opening):
        lean += 2 * ((word in _SPANISH) - (word in _ENGLISH))
        lean += bool(_SPANISH_SPELLING.search(word)) - bool(_ENGLISH_SPELLING.search(word))
    return "es" if lean > 0 else "en"


def checked_language(language: str) -> str:
    """The supported language that a tag such as `es-MX` names."""
    primary = re.split("[-_]", language.lower())[0]
    if primary not in LANGUAGES:
        raise InputError(f"no support for the language {language!r}: choose {' or '.join(LANGUAGES)}")
    return primary
