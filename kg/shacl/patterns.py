"""The regular expressions of `sh:pattern`, matched so that none can run without end.

Polars matches in linear time. The few expressions that it cannot take, those with back-references, look-around or
Unicode blocks, go to a backtracking engine under a time limit.
"""

import re
import time
from functools import cached_property

import polars as pl

from kg.errors import LimitError
from kg.shacl.model import ShapeError
from kg.store.lexical import NAME_REST, NAME_START

SECONDS = 1.0
"""What backtracking may spend on one batch of values, besides an allowance for their length."""
SECONDS_A_CHARACTER = 1e-6
_LONGEST_EXPANSION = 1_000_000  # the backtracking engine writes counted repeats out in memory

_TOKEN = re.compile(r"\\[pP]\{[^}]*\}|\\.|\{[0-9]+(?:,[0-9]*)?\}|-\[|\[\^?\]?|.", re.DOTALL)
_XML_CLASSES = {"\\i": f"[:{NAME_START}]", "\\c": f"[:{NAME_REST}]"}
_XML_CLASSES |= {name.upper(): "[^" + members[1:] for name, members in _XML_CLASSES.items()}
_XML_CLASSES = {name: members.replace(":", "\\:") for name, members in _XML_CLASSES.items()}


class Pattern:
    """An XPath regular expression with its flags."""

    def __init__(self, text: str, flags: str = "") -> None:
        if unknown := set(flags) - set("smixq"):
            raise ShapeError(f"sh:flags has {min(unknown)!r}, which is none of s, m, i, x and q")
        self.text, self.flags = text, flags
        self._tokens = [pl.escape_regex(text)] if "q" in flags else _translate(text, flags)
        self._modes = "".join(f"(?{flag})" for flag in "smi" if flag in flags)
        if not self._is_linear:
            self._backtrack(pl.Series([""]))

    def matches(self, texts: pl.Series) -> pl.Series:
        """Whether each text has a match anywhere in it."""
        return texts.str.contains(self._modes + "".join(self._tokens)) if self._is_linear else self._backtrack(texts)

    @cached_property
    def _is_linear(self) -> bool:
        return pl.Series([""]).str.contains(self._modes + "".join(self._tokens), strict=False)[0] is not None

    def _backtrack(self, texts: pl.Series) -> pl.Series:
        import regex

        if _expansion(self._tokens) > _LONGEST_EXPANSION:
            raise ShapeError(f"sh:pattern {self.text!r} repeats its parts more than {_LONGEST_EXPANSION:,} times")
        end = "$" if "m" in self.flags else r"\Z"
        source = "".join(end if token == "$" else token.replace(r"{Is", r"{In") for token in self._tokens)
        try:
            search = regex.compile(self._modes + source, regex.VERSION1).search
        except regex.error as error:
            raise ShapeError(f"sh:pattern {self.text!r} is not a regular expression: {error}") from None
        deadline = (
            time.process_time() + SECONDS + SECONDS_A_CHARACTER * (10 * len(texts) + int(texts.str.len_chars().sum()))
        )
        try:
            found = [search(text, timeout=max(deadline - time.process_time(), 0)) is not None for text in texts]
        except TimeoutError:
            raise LimitError(
                f"sh:pattern {self.text!r} backtracks too much and was stopped; "
                "without back-references and look-around it would run in linear time"
            ) from None
        return pl.Series(found, dtype=pl.Boolean)


def _translate(text: str, flags: str) -> list[str]:
    """The pieces of an XPath expression, in the syntax that both engines share."""
    pieces: list[str] = []
    depth = 0
    for token in _TOKEN.findall(text):
        if token in _XML_CLASSES:
            token = _XML_CLASSES[token]
        elif token in ("\\<", "\\>"):
            token = token[1]
        elif depth:
            depth += (token == "-[") - (token[-1] == "]" and token[0] != "\\")
            token = "--[" if token == "-[" else "\\" + token if token[0] in "[&~|$" else token
        elif token[0] == "[" or token == "-[":
            depth = 1
        elif token == "." and "s" not in flags:
            token = r"[^\n\r]"
        elif "x" in flags and token in " \t\r\n":
            continue
        pieces.append(token)
    return pieces


def _expansion(tokens: list[str]) -> int:
    """How many pieces an expression has once its counted repeats are written out."""
    groups: list[list[int]] = [[0]]
    for token in tokens:
        if token == "(":
            groups.append([0])
        elif token == ")" and len(groups) > 1:
            size = sum(groups.pop())
            groups[-1].append(size)
        elif repeat := re.match(r"\{([0-9]+)", token):
            groups[-1][-1] *= max(int(repeat[1]), 1)
        else:
            groups[-1].append(1)
    return sum(map(sum, groups))
