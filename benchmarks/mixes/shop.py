"""An invented shop in the style of the Berlin benchmark: products in a type hierarchy, offers and reviews."""

import random
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from benchmarks import data
from kg.files import replacing
from kg.store.terms import RDF, RDFS, XSD, Namespace

_SHOP = Namespace("http://example.org/shop/")
_TRIPLES_A_PRODUCT = 197
_TYPES, _COUNTRIES = 85, 10
_SYLLABLES = [consonant + vowel for consonant in "bdklmnrst" for vowel in "aeiou"]


def shop(triples: int) -> Path:
    """About that many triples, as N-Triples."""
    path = data.CACHE / f"shop-{triples}.nt"
    if not path.exists():
        data.CACHE.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, draft.open("w") as out:
            for subject, facts in _resources(max(triples // _TRIPLES_A_PRODUCT, 50), random.Random(0)):
                out.writelines(f"{subject} {predicate} {value} .\n" for predicate, value in facts)
    return path


def _resources(products: int, rng: random.Random) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    counts = {"producer": products // 50, "vendor": products // 50, "person": products // 2, "country": _COUNTRIES}

    def some(kind: str) -> str:
        return _SHOP[f"{kind}{rng.randrange(counts[kind])}"]

    def words(count: int) -> str:
        return '"' + " ".join("".join(rng.choices(_SYLLABLES, k=rng.randint(2, 3))) for _ in range(count)) + '"'

    def number(most: int) -> str:
        return f'"{rng.randint(1, most)}"^^{XSD.integer}'

    def day() -> str:
        return f'"{date(2024, 1, 1) + timedelta(rng.randrange(365))}"^^{XSD.date}'

    for at in range(1, _TYPES):
        yield _SHOP[f"type{at}"], [(RDFS.subClassOf, _SHOP[f"type{(at - 1) // 4}"]), (RDFS.label, words(2))]
    for kind in ("producer", "vendor", "person"):
        for at in range(counts[kind]):
            yield _SHOP[f"{kind}{at}"], [(RDFS.label, words(2)), (_SHOP.country, some("country"))]
    for at in range(products):
        product, leaf = _SHOP[f"product{at}"], rng.randrange(21, _TYPES)
        types = leaf, (leaf - 1) // 4, (leaf - 5) // 16
        features = {int(2000 * rng.random() ** 2) for _ in range(20)}
        yield product, [(RDF.type, _SHOP[f"type{kind}"]) for kind in types]
        yield product, [(_SHOP.feature, _SHOP[f"feature{feature}"]) for feature in sorted(features)]
        yield product, [(RDFS.label, words(3)), (_SHOP.producer, some("producer")), (_SHOP.size, number(2000))]
        yield product, [(_SHOP.weight, number(2000))] * (rng.random() < 0.7)
        for offer in range(20 * at, 20 * at + 20):
            price = f'"{rng.randrange(500, 1_000_000) / 100:.2f}"^^{XSD.decimal}'
            facts = [(_SHOP.product, product), (_SHOP.vendor, some("vendor")), (_SHOP.price, price)]
            yield _SHOP[f"offer{offer}"], [*facts, (_SHOP.deliveryDays, number(7)), (_SHOP.validTo, day())]
        for review in range(10 * at, 10 * at + 10):
            facts = [(_SHOP.reviewFor, product), (_SHOP.reviewer, some("person")), (_SHOP.date, day())]
            facts += [(_SHOP[f"rating{scale}"], number(10)) for scale in (1, 2, 3) if rng.random() < 0.7]
            yield _SHOP[f"review{review}"], [*facts, (_SHOP.title, words(6)), (_SHOP.text, words(12) + "@en")]
