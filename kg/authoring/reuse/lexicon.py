"""General English and Spanish: the words that are never part of a term, and how common the others are."""

import math
from functools import cache, lru_cache

from spellchecker import SpellChecker

from kg.text.tokens import word_set

BREAKS = {
    "en": word_set(
        """a about above across after again against all almost along already also although always am among an and
        another any approximately are around as at be because been before behind being below beneath beside besides
        between beyond both but by can cannot could despite did do does doing done down due during each either else
        enough etc even ever every except few for from further had has have having he hence her here hers him his how
        however i if in including inside into is it its itself just least less many may me might more most much must
        my near neither never no none nor not now of off often on once only onto or other others otherwise our out
        outside over overall own per perhaps quite rather regarding same several shall she should since so some
        somewhat still such than that the their them then there therefore these they this those though through
        throughout thus to too toward towards under unless until up upon us using versus very via vs was we well were
        what when where whereas whether which while who whom whose why will with within without would yes yet you your
        one two three four five six seven eight nine ten
        appear appears became become becomes contain contains demonstrate demonstrates gave get gets give given gives
        go goes got include includes indicate indicates known made make makes measures measuring please provide
        provides remain remains represent represents require requires reveal reveals said say says see seem seems
        seen show showing shown shows suggest suggesting suggests take taken takes took found
        compatible consistent suggestive likely plus minus today yesterday tomorrow mm cm km ml mg kg cc"""
    ),
    "es": word_set(
        """a al algo algun alguna algunas alguno algunos ante antes asi aun aunque cada casi como con contra cual
        cuales cuando de del desde despues donde dos durante e el ella ellas ellos en entre era eran es esa esas ese
        eso esos esta estan estar estara estaran estas este esto estos fue fueron ha habra hacia han hasta hay la las
        le les lo los mas me menos mi mientras misma mismo mucha muchas mucho muchos muy nada ni ningun ninguna no nos
        o otra otras otro otros para pero poco pocos podra podran podria podrian por porque pudiendo puede pueden que
        quien salvo se sea sean segun ser sera seran si sido siendo sin sino sobre solo son su sus tambien tampoco tan
        tanto tiene tienen toda todas todo todos tras tres u un una unas uno unos y ya mm cm km ml mg kg"""
    ),
}
JOINERS = {"en": word_set("of"), "es": word_set("de del")}
"""The breaks that may stand once inside a term, as in "head of pancreas"."""

_RAREST = 7.0
_ADJECTIVAL = ("al", "ic", "iac", "ous", "ive", "able", "ible", "lar", "ful", "less")


@cache
def _dictionary(language: str) -> SpellChecker:
    return SpellChecker(language=language)


def is_ordinary(word: str, language: str = "en") -> bool:
    """Whether a lower-case word is in the dictionary."""
    return word in _dictionary(language)


def rarity(word: str, language: str) -> float:
    """From near 0 for the commonest words of the language to 1 for those that its dictionary lacks."""
    # The Spanish dictionary has no plurals.
    forms = (word, word.removesuffix("s"), word.removesuffix("es")) if language == "es" else (word,)
    share: float = max(map(_dictionary(language).word_usage_frequency, forms))
    return max(min(-math.log10(share), _RAREST) - 2, 0.25) / (_RAREST - 2) if share else 1.0


@lru_cache(maxsize=50_000)
def is_adverb(word: str, language: str) -> bool:
    if language == "es":
        return len(word) > 7 and word.endswith("mente")
    if not word.endswith("ly") or len(word) < 6 or word.endswith(("aly", "ply", "mbly", "fly")):
        return False
    return word.endswith("ally") or any(map(is_ordinary, (word[:-2], word[:-3] + "y", word[:-1] + "e")))


def is_participle(word: str, language: str) -> bool:
    """Whether a word looks like a form of a verb that cannot end a term."""
    if language == "es":
        return len(word) > 7 and word.endswith(("ando", "iendo"))
    return len(word) > 3 and word.endswith("ed") and not word.endswith("eed")


@lru_cache(maxsize=50_000)
def is_adjective(word: str, language: str) -> bool:
    """Whether an English word ends like an adjective and, unlike "signal", has no plural. Spanish terms end in them."""
    return language == "en" and len(word) > 4 and word.endswith(_ADJECTIVAL) and not is_ordinary(word + "s")
