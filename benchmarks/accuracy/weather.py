"""Accuracy of `kg weather extract`: python -m benchmarks.accuracy.weather [--errors]

The AEMET labels are model-labelled. A statement is right only if its variable, attribute and value are those of a
label and its area has the same words, articles and prepositions aside. Repeats within a bulletin count once, and
implied statements, which the labels leave out, not at all.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.data import REAL
from kg import KnowledgeGraph
from kg.domains.weather.results import Bulletin, Statement
from kg.text.measures import Counts, f1_interval
from kg.text.tokens import word_set, words

LABELS = Path(__file__).with_name("weather_labels") / "held_apart.jsonl"
FUNCTION_WORDS = word_set("el la los las de del en y e a al otros otras")

Fact = tuple[str, str, str, frozenset[str]]


def _area(text: str | None) -> frozenset[str]:
    return frozenset(words(text or "")) - FUNCTION_WORDS


def _fact(statement: Statement, numeric: set[tuple[str, str]]) -> Fact:
    name = (statement.variable, statement.attribute)
    value = str([statement.low, statement.high]) if name in numeric else str(statement.value)
    return *name, value, _area(statement.area if statement.area_span else None)


def aemet(data: Path) -> list[tuple[str, set[Fact], set[Fact]]]:
    """Each labelled bulletin's id, labels and findings."""
    bulletins = {one.id: one for one in KnowledgeGraph().weather_extract(data / "weather/aemet-bulletins.jsonl")}
    labels = [json.loads(line) for line in LABELS.read_text().splitlines()]
    numeric = {(label["variable"], label["attribute"]) for label in labels if isinstance(label["value"], list)}
    gold: dict[str, set[Fact]] = defaultdict(set)
    for label in labels:
        area = label["area"] and bulletins[label["id"]].document.text[slice(*label["area"])]
        gold[label["id"]].add((label["variable"], label["attribute"], str(label["value"]), _area(area)))
    return [
        (name, facts, {_fact(one, numeric) for one in bulletins[name].statements if not one.implied})
        for name, facts in gold.items()
    ]


def nws_agreement(bulletin: Bulletin) -> dict[str, bool]:
    """For each number that a period's text states, whether the one statement on it agrees with the record."""
    gold, text = bulletin.document.fields["gold"], bulletin.document.text

    def said(attribute: str) -> list[Statement]:
        return [statement for statement in bulletin.statements if statement.attribute == attribute]

    agreement = {}
    if re.search(r"(?i)(high near|low around) -?\d", text):
        extreme = said("maximum" if gold["isDaytime"] else "minimum")
        agreement["temperature"] = [(one.stated, one.unit) for one in extreme] == [(gold["temperature"], "°F")]
    if re.search(r"(?i)wind (around )?\d", text):
        bounds = [int(number) for number in re.findall(r"\d+", gold["windSpeed"])]
        agreement["wind speed"] = [(one.low, one.high) for one in said("speed")] == [(bounds[0], bounds[-1])]
    if gold["windDirection"] and re.search(r"(?i)(north|south|east|west) wind", text):
        agreement["wind direction"] = [one.value for one in said("direction")] == [gold["windDirection"]]
    return agreement


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="list what was missed or spurious")
    errors = parser.parse_args().errors
    results = aemet(REAL)
    for title, width in (("variable, attribute, value and area", 4), ("without the area", 3)):
        counts = [Counts.of({f[:width] for f in gold}, {f[:width] for f in found}) for _, gold, found in results]
        total, (low, high) = sum(counts, Counts()), f1_interval(counts)
        scores = f"P {total.precision:.3f} R {total.recall:.3f} F1 {total.f1:.3f} ({low:.3f} to {high:.3f})"
        print(f"AEMET, {title}: {scores}, {total.correct + total.missed} labels")
    for name, gold, found in results if errors else ():
        for fact in sorted(gold ^ found, key=lambda fact: (sorted(fact[3]), fact[:3])):
            print(name, "missed" if fact in gold else "spurious", *fact[:3], "@", *sorted(fact[3]))
    stated: Counter[str] = Counter()
    agreed: Counter[str] = Counter()
    for bulletin in KnowledgeGraph().iter_weather(REAL / "weather/nws-forecasts.jsonl.gz"):
        stated.update({"periods": 1})
        agreed.update({"periods": not bulletin.unread})
        for name, agrees in nws_agreement(bulletin).items():
            stated[name] += 1
            agreed[name] += agrees
            if errors and not agrees:
                print(bulletin.id, name, bulletin.document.text)
    for name, count in stated.items():
        print(f"NWS, {name}: {agreed[name]:,} of {count:,} {'fully understood' if name == 'periods' else 'agree'}")


if __name__ == "__main__":
    main()
