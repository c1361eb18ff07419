"""The standardised report: the findings in the ontology's words, an organ to a line, always in the same order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from kg.domains.ultrasound.model import Finding, Report
from kg.domains.ultrasound.vocabulary import vocabulary
from kg.text.annotation import Status

_PLAIN = {"normal finding": "normal", "non-visualisation": "not fully seen", "patency": "patent"}
_STATUS = {Status.PRESENT: "", Status.UNCERTAIN: "possible ", Status.ABSENT: "no "}
NOTICE = "Restated by software, which can miss or misread a statement. Check it against the original."


def standard_report(report: Report) -> str:
    """The report restated. Sections that hold no findings, such as the history, keep their own words."""
    parts = [f"REPORT {report.id}"]
    for name in dict.fromkeys(section.name for section in report.sections):
        sections = [section for section in report.sections if section.name == name]
        findings = [finding for finding in report.findings if finding.section == sections[0].kind]
        if findings:
            parts.append("\n".join([name.upper(), *_organ_lines(findings)]))
        else:
            words = " ".join(report.document.text[section.start : section.end] for section in sections)
            parts.append(f"{name.upper()}\n  {' '.join(words.split()).strip(', ')}")
    if unread := dict.fromkeys(remark.text for remark in report.remarks if remark.kind == "unknown"):
        parts.append(f"NOT UNDERSTOOD\n  {', '.join(unread)}")
    return "\n\n".join([*parts, NOTICE]) + "\n"


def _organ_lines(findings: Iterable[Finding]) -> Iterator[str]:
    order = {label: rank for rank, label in enumerate(vocabulary().concepts)}
    lines: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        organ = finding.organ.label if finding.organ else "other"
        sided = finding.side and finding.site and not vocabulary()[finding.site.label].implied_side
        lines[organ, finding.side if sided and finding.side else ""].append(finding)
    for organ, side in sorted(lines, key=lambda key: (order.get(key[0], len(order)), key[1] == "left", key[1])):
        ranked = sorted(lines[organ, side], key=lambda finding: list(_STATUS).index(finding.status))
        sentences = dict.fromkeys(_sentence(finding) for finding in ranked)
        yield f"  {organ.capitalize()}{f', {side}' if side else ''}: {' '.join(sentences)}"


def _sentence(finding: Finding) -> str:
    label = finding.concept.label
    details = [quality.label for quality in finding.qualities]
    part = finding.site.label if finding.site and finding.site != finding.organ else ""
    if label == "size measurement":
        words = f"{part} {' '.join(details) or 'measures'} {finding.size}".strip()
    else:
        negated_state = label in _PLAIN and finding.status is Status.ABSENT
        words = ("not " if negated_state else _STATUS[finding.status]) + _PLAIN.get(label, label)
        if part and part not in label:
            if label in _PLAIN:
                words = f"{part} {words}"
            else:
                details.insert(0, part)
        if notes := [*details, *filter(None, [finding.size])]:
            words += f" ({', '.join(notes)})"
    return f"{words[0].upper()}{words[1:]}."
