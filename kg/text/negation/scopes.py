"""How far a cue reaches in its sentence. Positions count tokens, and ranges exclude their end."""

from bisect import bisect_left
from collections.abc import Sequence

from kg.text.negation.lexicon import Lexicon
from kg.text.tokens import Token, word_set

_LONGEST_PHRASE = 40
_HARD = word_set("; : ! | • = → >")
_RELATIVE = word_set("which that , also now again")
_BINDS_WITH = word_set(
    "consistent compatible associated keeping communicate communication contact compatibles relacion"
)


class Sentence:
    """A sentence's tokens with the grammatical roles that the lexicon gives them."""

    def __init__(self, tokens: Sequence[Token], lexicon: Lexicon, ends: set[int], cues: set[int]) -> None:
        self.tokens = tokens
        self.norms = [token.norm for token in tokens]
        self.ends = ends
        self._cues = cues
        self._roles: dict[str, set[int]] = {}
        for match in lexicon.grammar.find_all(tokens):
            for role in match.values:
                self._roles.setdefault(role, set()).add(match.last - 1 if role == "Evidence" else match.first)
        self._roles["Comma"] = {position for position, norm in enumerate(self.norms) if norm == ","}
        self._ordered = {role: sorted(positions) for role, positions in self._roles.items()}

    def has(self, role: str, position: int) -> bool:
        return position in self._roles.get(role, ())

    def within(self, role: str, first: int, last: int) -> bool:
        return bool(self._positions(role, first, last))

    def _positions(self, role: str, first: int, last: int) -> list[int]:
        """The first and the last position of a role in a range, if it has any."""
        ordered = self._ordered.get(role, ())
        low, high = bisect_left(ordered, first), bisect_left(ordered, last)
        return [ordered[low], ordered[high - 1]] if low < high else []

    def has_verb(self, first: int, last: int) -> bool:
        return self.within("Auxiliary", first, last) or self.within("Verb", first, last)

    def is_joint(self, position: int) -> bool:
        """Whether one statement may end here and another begin."""
        norm = self.norms[position]
        if self.has("Attachment", position):
            return self.norms[position - 1] not in _BINDS_WITH
        return norm == "," or self.has("Conjunction", position) or self._is_dash(position)

    def _is_dash(self, position: int) -> bool:
        spaced = position > 0 and self.tokens[position - 1].end < self.tokens[position].start
        return self.norms[position] == "-" and spaced

    def forward(self, first: int, limit: int, lists: bool) -> tuple[int, int]:
        """The scope that starts at `first` and ends by `limit`. With `lists`, a bare comma does not end it."""
        bulleted = self._is_bulleted(first, limit)
        while first < limit and self.norms[first] in (":", "-", ","):
            first += 1
        # "Likely due to a stone" and "may be secondary to a stone" reach the stone.
        start = first + (first < limit and self.has("Auxiliary", first))
        while (
            start < limit
            and start in self.ends
            and self.norms[start] in ("due", "secondary", "to", "debido", "a", "al")
        ):
            first = start = start + 1
        limit = self._hard_end(first, limit)
        joints = [at for at in self._joints(first + 1, limit) if not (bulleted and self.norms[at] == "-")]
        for joint, following in zip(joints, [*joints[1:], limit], strict=False):
            if self._starts_statement(first, joint, following, limit, lists):
                return self._trimmed(first, joint)
        return self._trimmed(first, limit)

    def _is_bulleted(self, first: int, limit: int) -> bool:
        """Whether a list's bullets have run into one line: "no evidence of: - stones - sludge"."""
        return any(self.norms[at : at + 2] == [":", "-"] for at in range(first, min(first + 5, limit)))

    def _joints(self, first: int, limit: int) -> list[int]:
        depth, joints = 0, []
        for position in range(first, limit):
            depth += (self.norms[position] == "(") - (self.norms[position] == ")")
            if depth <= 0 and self.is_joint(position):
                joints.append(position)
        return joints

    def _hard_end(self, first: int, limit: int) -> int:
        depth = 0
        for position in range(first, limit):
            norm = self.norms[position]
            depth += (norm == "(") - (norm == ")")
            introduces_list = norm == ":" and self.norms[position - 1] in ("following", "of", "for", "de", "siguientes")
            if self._is_plus(position):
                return position
            if depth < 0 or (not depth and (position in self.ends or (norm in _HARD and not introduces_list))):
                return position
        return limit

    def _is_plus(self, position: int) -> bool:
        """Whether a sign says that what follows is there: "no fever, +cough"."""
        if self.norms[position] != "+" or not 0 < position < len(self.norms) - 1:
            return False
        before, sign, after = self.tokens[position - 1 : position + 2]
        return before.norm in ",(" or (before.end < sign.start and sign.end == after.start)

    def _starts_statement(self, first: int, joint: int, following: int, limit: int, lists: bool) -> bool:
        """Whether the words from `joint` to the `following` joint say something new, rather than add to a list."""
        after = joint + 1
        if after == following or self.has("Disjunction", after):
            return False
        opens = self.has("Opener", after) or self.tokens[after].is_number
        if self.has("Attachment", joint):
            return opens or not lists or not self.within("Disjunction", after, limit)
        if self._is_dash(joint) or self._predicates(first, joint, following):
            return True
        if self.has("Conjunction", joint):
            return opens or (not lists and self.within("Observation", after, following))
        closing = next(iter(self._positions("Disjunction", after, limit)), None)
        if closing is not None and not self.has_verb(after, closing) and not self.within("Attachment", after, closing):
            return self.norms[after] in ("the", "there", "consistent", "compatible")
        closed = self.within("Disjunction", first, joint) or self.within("Observation", first + 1, joint)
        observed = self.within("Observation", after, following) and not self.within("Comma", first, joint)
        measured = any(token.is_number for token in self.tokens[after:following])
        return opens or closed or observed or measured or self._describes(after, following) or not lists

    def _describes(self, first: int, last: int) -> bool:
        """Whether a participle makes a terse statement of the part: "wall thickened", "dilated duct"."""
        words = [position for position in range(first, last) if self.tokens[position].is_word]
        ends = words[:1] + words[-1:] if len(words) > 1 else []
        return any(
            self.norms[at].endswith("ed") and len(self.norms[at]) > 5 and not self.has("Observation", at) for at in ends
        )

    def _predicates(self, first: int, joint: int, following: int) -> bool:
        """Whether the part has a verb of its own. "Is seen" after a list belongs to the whole list."""
        if not self.has_verb(joint, following):
            return False
        verb = next(at for at in range(joint, following) if self.has_verb(at, at + 1))
        shared = self.within("Observation", verb, min(verb + 4, following)) and not self.has_verb(first, joint)
        listed = self.within("Disjunction", joint, verb) or self.has("Conjunction", joint)
        already_said = any(self.has("Auxiliary", at) for at in range(max(0, first - 2), first))
        return not (shared and listed and not already_said)

    def backward(self, last: int, limit: int) -> tuple[int, int]:
        """The scope that ends at `last` and starts no earlier than `limit`: the subject of a cue that follows it."""
        while last > limit and (
            self.has("Auxiliary", last - 1) or self.norms[last - 1] in _RELATIVE or not self._is_content(last - 1)
        ):
            last -= 1
        listed, depth = False, 0
        for position in range(last - 1, limit - 1, -1):
            norm = self.norms[position]
            if norm == ")" and "(" not in self.norms[max(limit, position - 20) : position]:
                return self._trimmed(position + 1, last)
            depth += (norm == ")") - (norm == "(")
            if depth > 0:
                continue
            if depth < 0 or norm in _HARD or position in self.ends:
                return self._trimmed(position + 1, last)
            joins = self.has("Conjunction", position) or self.has("Disjunction", position)
            if self.is_joint(position) and (not (listed or joins) or self._follows_statement(position, limit)):
                return self._trimmed(position + 1, last)
            listed = listed or joins
        return self._trimmed(limit, last)

    def _follows_statement(self, joint: int, limit: int) -> bool:
        start = max(self._positions("Comma", limit, joint), default=limit)
        said = self.has_verb(start, joint) or self.within("Observation", start, joint)
        return said or self.has("Attachment", joint) or (limit > 0 and start == limit)

    def presupposed(self, first: int, last: int) -> list[tuple[int, int]]:
        """The definite noun phrases inside a scope."""
        parts = []
        for start in range(first, last):
            if self.has("Presupposition", start) and not self.has("Evidence", start):
                end = min(last, start + _LONGEST_PHRASE)
                stops = (at for at in range(start + 1, end) if self._ends_phrase(at) or self._leaves(start, at))
                parts.append((start, next(stops, end)))
        return parts

    def _leaves(self, start: int, position: int) -> bool:
        """Whether the sentence moves on from the noun phrase: "no mass in the liver suspicious for metastasis"."""
        participle = position > start + 2 and (
            self.norms[position].endswith("ing") or self.has("Observation", position)
        )
        participle = participle or self.has_verb(position, position + 1)
        return position in self._cues or participle or self.norms[position] in (*_BINDS_WITH, "/", "(")

    def _ends_phrase(self, position: int) -> bool:
        return self.is_joint(position) or self.has("Disjunction", position) or self.norms[position] == "to"

    def _is_content(self, position: int) -> bool:
        return self.norms[position][:1].isalnum() or self.norms[position] in ")%°"

    def _trimmed(self, first: int, last: int) -> tuple[int, int]:
        while first < last and (not self._is_content(last - 1) or self._ends_phrase(last - 1)):
            last -= 1
        while first < last and (not self._is_content(first) or first in self.ends or self.is_joint(first)):
            first += 1
        return first, last
