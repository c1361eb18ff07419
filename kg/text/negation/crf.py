"""The two conditional random fields of Jiménez-Zafra's thesis: one tags cues, the other each cue's scope.

Where the corpus has parts of speech, a third field learns those, so a model reads plain text without a parser.
A model file is a zip of CRFsuite models and JSON.
"""

import json
import tempfile
import zipfile
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pycrfsuite

from kg.errors import InputError, NotFoundError
from kg.files import replacing
from kg.text.language import checked_language, guess_language
from kg.text.negation.corpus import Example
from kg.text.negation.features import Features, cue_features, scope_features, tag_features
from kg.text.negation.model import Negation
from kg.text.negation.rules import detector
from kg.text.sentences import tokenized_sentences
from kg.text.tokens import Span, Token, tokenize

_FORMAT = 1
_KINDS = {"cc", "cs", "pr", "pp", "p0", "pd", "rn", "da", "fc", "fp", "np"}
_WINDOW = 60  # tokens on each side of a cue that its scope may take
_PARAMETERS = {
    "tags": {"c1": 0.1, "c2": 0.05, "max_iterations": 40},
    "cues": {"c1": 0.05, "c2": 0.1, "max_iterations": 100},
    "scopes": {"c1": 0.1, "c2": 3.0, "max_iterations": 100},
}


@dataclass(frozen=True, slots=True)
class _Sentence:
    """A sentence's words and tags, and what the rules find in it, which the taggers take as a hint."""

    tokens: Sequence[Token]
    words: list[str]
    tags: list[str]
    by_rule: list[Negation]


class CrfDetector:
    """A trained model: `CrfDetector.train(examples).save(path)`, then `CrfDetector.load(path).find(text)`."""

    def __init__(self, language: str, known_cues: dict[str, str]) -> None:
        self.language = language
        self._known_cues = known_cues
        self._models: dict[str, bytes] = {}
        self._taggers: dict[str, pycrfsuite.Tagger] = {}

    @classmethod
    def train(cls, examples: Sequence[Example], language: str | None = None) -> CrfDetector:
        """Learn from labelled sentences, in the given language or the one that they seem to be in."""
        labelled = [(example, tokens) for example in examples if (tokens := tokenize(example.text))]
        seen: dict[str, set[str]] = defaultdict(set)
        for example, tokens in labelled:
            for token, label in zip(tokens, _cue_labels(tokens, example.negations), strict=True):
                if label != "O":
                    seen[token.norm].add(label[0])
        if not seen:
            raise InputError("the corpus has no labelled negation to learn from")
        language = checked_language(language or guess_language(" ".join(example.text for example in examples[:50])))
        model = cls(language, {word: "".join(sorted(labels)) for word, labels in seen.items()})
        if any(example.tags for example in examples):
            model._fit("tags", ((tag_features(tokens), _tags(tokens, it)) for it, tokens in labelled if it.tags))
        read = [(example, model._read(tokens)) for example, tokens in labelled]
        model._fit("cues", ((model._cue_rows(one), _cue_labels(one.tokens, it.negations)) for it, one in read))
        model._fit("scopes", (pair for example, sentence in read for pair in model._scope_pairs(sentence, example)))
        return model

    @classmethod
    def load(cls, path: Path) -> CrfDetector:
        """Read a file that `save` wrote."""
        try:
            with zipfile.ZipFile(path) as archive:
                about = json.loads(archive.read("model.json"))
                if about["format"] != _FORMAT:
                    raise ValueError("another format")
                model = cls(checked_language(about["language"]), about["known_cues"])
                for name in {*about["taggers"], "cues", "scopes"}:
                    model._open(name, archive.read(f"{name}.crfsuite"))
        except FileNotFoundError:
            raise NotFoundError(f"{path}: no such model; train one with kg negation --train") from None
        except (OSError, zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: not a negation model of this version, or a damaged one") from error
        return model

    def save(self, path: Path) -> None:
        """Write the model, whole or not at all."""
        about = {"format": _FORMAT, "language": self.language, "known_cues": self._known_cues}
        with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("model.json", json.dumps(about | {"taggers": list(self._models)}))
            for name, content in self._models.items():
                archive.writestr(f"{name}.crfsuite", content)

    def find(self, text: str) -> list[Negation]:
        """The negations of a text, in order."""
        return [found for tokens in tokenized_sentences(text) for found in self.in_sentence(tokens)]

    def in_sentence(self, tokens: Sequence[Token]) -> list[Negation]:
        """The negations of one sentence."""
        sentence = self._read(tokens)
        cues = _grouped(self._taggers["cues"].tag(self._cue_rows(sentence)))
        negations = []
        for status, cue in cues:
            window, rows = self._scope_rows(sentence, cue, [other[0] for _, other in cues])
            labels = self._taggers["scopes"].tag(rows)
            inside = [at for at, label in zip(window, labels, strict=True) if label[0] == "I"] or cue
            scope = Span(tokens[inside[0]].start, tokens[inside[-1]].end)
            negations.append(Negation(_spans(tokens, cue), scope, "uncertain" if status == "uncertain" else "negated"))
        return negations

    def _read(self, tokens: Sequence[Token]) -> _Sentence:
        words = [token.norm for token in tokens]
        if "tags" in self._taggers:
            tags = self._taggers["tags"].tag(tag_features(tokens))
        else:
            tags = [f"w{word[-2:]}" if word[:1].isalnum() else f"f{word}" for word in words]
        return _Sentence(tokens, words, tags, detector(self.language).in_sentence(tokens))

    def _cue_rows(self, sentence: _Sentence) -> Features:
        hints = _cue_labels(sentence.tokens, sentence.by_rule)
        return cue_features(sentence.words, sentence.tags, self._known_cues, hints)

    def _scope_rows(self, sentence: _Sentence, cue: list[int], starts: list[int]) -> tuple[range, Features]:
        low, high = max(0, cue[0] - _WINDOW), min(len(sentence.words), cue[-1] + _WINDOW)
        start = sentence.tokens[cue[0]].start
        scope = next((found.scope for found in sentence.by_rule if found.cue[0].covers(start, start + 1)), Span(0, 0))
        hinted = _positions(sentence.tokens[low:high], [scope]) or [-1]
        rows = scope_features(
            sentence.words[low:high],
            sentence.tags[low:high],
            [at - low for at in cue],
            [at - low for at in starts if at != cue[0] and low <= at < high],
            range(hinted[0], hinted[-1] + 1),
            self.language,
        )
        return range(low, high), rows

    def _scope_pairs(self, sentence: _Sentence, example: Example) -> Iterator[tuple[Features, list[str]]]:
        cues = [(found, cue) for found in example.negations if (cue := _positions(sentence.tokens, found.cue))]
        for found, cue in cues:
            window, rows = self._scope_rows(sentence, cue, [other[0] for _, other in cues])
            inside = _positions(sentence.tokens, [found.scope]) or cue
            yield rows, [_scope_label(at, inside[0], inside[-1], cue[0]) for at in window]

    def _fit(self, name: str, sequences: Iterable[tuple[Features, list[str]]]) -> None:
        trainer = pycrfsuite.Trainer(verbose=False)
        trainer.set_params(_PARAMETERS[name] | {"feature.possible_transitions": True})
        for rows, labels in sequences:
            trainer.append(rows, labels)
        with tempfile.TemporaryDirectory() as folder:
            trainer.train(str(Path(folder, name)))
            self._open(name, Path(folder, name).read_bytes())

    def _open(self, name: str, content: bytes) -> None:
        self._models[name] = content  # CRFsuite reads from these bytes without copying them
        self._taggers[name] = pycrfsuite.Tagger()
        self._taggers[name].open_inmemory(content)


def _positions(tokens: Sequence[Token], spans: Sequence[Span]) -> list[int]:
    return [at for at, token in enumerate(tokens) if any(span.overlaps(token.start, token.end) for span in spans)]


def _spans(tokens: Sequence[Token], positions: list[int]) -> tuple[Span, ...]:
    """The unbroken runs among the positions."""
    starts = [tokens[at].start for at in positions if at - 1 not in positions]
    return tuple(map(Span, starts, [tokens[at].end for at in positions if at + 1 not in positions], strict=True))


def _cue_labels(tokens: Sequence[Token], negations: Iterable[Negation]) -> list[str]:
    """B opens a cue, I continues a part, and C opens a later part of the cue before it."""
    labels = ["O"] * len(tokens)
    for negation in negations:
        positions = _positions(tokens, negation.cue)
        for at in positions:
            labels[at] = f"B-{negation.status}" if at == positions[0] else "I" if at - 1 in positions else "C"
    return labels


def _scope_label(position: int, first: int, last: int, cue: int) -> str:
    """Inside or outside, with labels of their own for the two ends: those are what the words give evidence of."""
    if first <= position <= last:
        return "I" + "(" * (position == first) + ")" * (position == last) + "<" * (position < cue)
    return "O<" if position < first else "O>"


def _grouped(labels: list[str]) -> list[tuple[str, list[int]]]:
    cues: list[tuple[str, list[int]]] = []
    for at, label in enumerate(labels):
        if label[0] == "B":
            cues.append((label[2:], [at]))
        elif label != "O" and cues:
            cues[-1][1].append(at)
    return cues


def _tags(tokens: Sequence[Token], example: Example) -> list[str]:
    """The corpus's EAGLES tags, cut to what bears on a scope: the class, a verb's mood, and a few kinds."""
    starts = [start for start, _ in example.tags]
    tags = [example.tags[bisect_right(starts, token.start) - 1][1] or "x" for token in tokens]
    return ["vm" + tag[2:3] if tag[0] == "v" else tag[:2] if tag[:2] in _KINDS else tag[0] for tag in tags]
