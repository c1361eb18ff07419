import json
import random
import re
import textwrap
from pathlib import Path

import pytest

from kg.domains.ultrasound import read_report
from kg.domains.ultrasound.sizes import find_sizes
from kg.text.documents import Document
from kg.text.measures import Counts

LABELS = Path(__file__).parents[2] / "benchmarks" / "accuracy" / "ultrasound-labels.jsonl"
RECORDS = [json.loads(line) for line in LABELS.read_text().splitlines()]
SIGNS = {"present": "", "absent": "-", "uncertain": "?"}


def read(text):
    return read_report(Document("a", text))


def brief(text):
    """Each finding as `-label@organ/side size`."""
    return [
        f"{SIGNS[it.status]}{it.concept.label}@{it.organ.label if it.organ else ''}"
        f"{'/' + it.side if it.side else ''} {it.size}".strip()
        for it in read(text).findings
    ]


CASES = Path(__file__).with_name("cases.txt").read_text().strip().split("\n\n")


@pytest.mark.parametrize("case", CASES, ids=[case[:40] for case in CASES])
@pytest.mark.parametrize(
    "style", [str, str.upper, lambda text: text.replace("\n", "\r\n")], ids=["as is", "caps", "crlf"]
)
def test_case(case, style):
    text, _, expected = case.rpartition("\n=> ")
    assert brief(style(text)) == expected.split(" | ")


@pytest.mark.parametrize(
    ("written", "lengths"),
    [
        ("10,5 x 4,2 x 5 cm", [(105, 42, 50)]),
        ("1.1cm x 8mm", [(11, 8)]),
        ("3 by 2 centimetres", [(30, 20)]),
        ("a 5-mm", [(5,)]),
        (".5 cm", [(5,)]),
        ("3-4 mm", [(4,)]),
        ("9 and 10 cm", [(90,), (100,)]),
        ("20 cm/s, 120 mmHg, 3 months", []),
    ],
)
def test_sizes(written, lengths):
    assert [size.lengths for size in find_sizes(written)] == lengths


def test_a_thousands_comma_in_a_volume_is_no_decimal_comma():
    assert [size.volume for size in find_sizes("1,150 mL, then 12,5 cc")] == [1150, 12.5]


def generated(generator):
    """A report of random kidneys and ovaries, and the findings that it must give."""
    lesions = {
        "kidney": {"calculus": "nephrolithiasis", "cyst": "renal cyst", "mass": "mass"},
        "ovary": {"cyst": "ovarian cyst", "mass": "mass", "abscess": "abscess"},
    }
    lines, expected = ["History: Left renal calculus.", "Findings:"], []
    for organ, side in generator.sample([(organ, side) for organ in lesions for side in ("left", "right")], 3):
        first, *others = generator.sample(sorted(lesions[organ]), 3)
        size = generator.randrange(11, 99)
        opening = generator.choice([f"{side.title()} {organ}: There is", f"The {side} {organ} contains"])
        closing, sign = generator.choice(
            [("No {} or {}.", "-"), ("Neither {} nor {} is seen.", "-"), ("A {} or {} cannot be excluded.", "?")]
        )
        lines.append(f"{opening} a {size / 10} cm {first}. {closing.format(*others)}")
        expected.append(f"{lesions[organ][first]}@{organ}/{side} {size} mm")
        expected += [f"{sign}{lesions[organ][other]}@{organ}/{side}" for other in others]
    return "\n".join(lines), expected


def test_generated_reports_read_the_same_in_every_style():
    generator = random.Random(5)
    for _ in range(40):
        text, expected = generated(generator)
        commas = re.sub(r"(\d)\.(\d)", r"\1,\2", text)
        wrapped = "\n".join(textwrap.fill(line, 50) for line in text.split("\n"))
        for styled in (
            text,
            text.lower(),
            commas.upper(),
            wrapped,
            *(text.replace("\n", mark) for mark in (" ", ",", "")),
        ):
            assert brief(styled) == expected, styled


def test_any_jumble_of_report_words_gives_sound_spans():
    generator = random.Random(6)
    pieces = re.findall(r"[\d.]+ [cm]m|\w+|\S|\n", " ".join(record.get("text", "") for record in RECORDS))
    for _ in range(400):
        runs = (generator.randrange(len(pieces)) for _ in range(generator.randrange(12)))
        text = " ".join(piece for start in runs for piece in pieces[start : start + generator.randint(1, 5)])
        report = read(text)
        assert all(0 <= it.start < it.end <= len(text) for it in (*report.findings, *report.remarks, *report.sections))


def test_the_invented_reports_agree_with_their_model_labels():
    counts = Counts()
    for record in (record for record in RECORDS if "text" in record):
        found = {
            (it.concept.label, it.status, it.side, it.organ and it.organ.label) for it in read(record["text"]).findings
        }
        counts += Counts.of(map(tuple, record["model_labels"]), found)
    assert counts.f1 >= 0.93


def test_offsets_hold_where_lines_were_glued_together():
    text = "Gallbladder: no stonesLeft kidney: cystSpleen: normal"
    assert [text[it.start : it.end] for it in read(text).findings] == ["stones", "cyst", "normal"]


def test_remarks():
    report = read("Liver NAD. Mild hydronephrsis after injection. Galbladder normal.")
    assert [(it.kind, it.text) for it in report.remarks] == [
        ("discouraged", "NAD"),
        ("misspelling", "hydronephrsis"),
        ("unknown", "injection"),
        ("misspelling", "Galbladder"),
    ]
    assert [it.concept.label for it in report.findings] == ["normal finding", "hydronephrosis", "normal finding"]


def test_qualities_go_to_their_finding_and_denied_ones_are_left_out():
    text = "Liver: a small hypoechoic mass with calcified edges, without shadowing."
    (finding,) = read(text).findings
    assert text[finding.start : finding.end] == "mass"
    assert [quality.label for quality in finding.qualities] == ["small", "hypoechoic", "calcified"]


@pytest.mark.parametrize(
    "frame", ["No {}or ascites.", "{}and ascites are not seen.", "\x1b[31mNo {}or ascites.\x1b[0m"]
)
def test_a_list_of_any_length_is_negated(frame):
    findings = read(frame.format("gallstones, sludge, " * 300)).findings
    assert {(it.concept.label, it.status) for it in findings} == {
        (label, "absent") for label in ("cholelithiasis", "biliary sludge", "ascites")
    }


@pytest.mark.parametrize(("command", "expected"), [("ultrasound", '"absent"'), ("negation", '"negated"')])
def test_cues_come_from_data_files(cli, tmp_path, command, expected):
    (cues := tmp_path / "cues.ttl").write_text(
        '@prefix olt: <https://w3id.org/ontoloom/text#> . olt:NegatesNext olt:phrase "sans"@en .'
    )
    (note := tmp_path / "note.txt").write_text("The liver is sans cysts.")
    assert expected not in cli(command, note, "--json").stdout
    assert expected in cli(command, note, "--json", "--data", cues).stdout
