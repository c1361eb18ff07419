"""What the CRF taggers see of a token. The thesis uses a parser's output; these need only the words and a tagger."""

from collections.abc import Mapping, Sequence

from kg.text.folding import stem
from kg.text.tokens import Token

type Features = list[list[str]]


def _at(values: Sequence[str], position: int) -> str:
    return values[position] if 0 <= position < len(values) else "<edge>"


def _bucket(number: int) -> str:
    return str(next((bound for bound in (0, 1, 2, 3, 4, 6, 9, 14, 20) if number <= bound), "far"))


def tag_features(tokens: Sequence[Token]) -> Features:
    """For parts of speech: the word as written, its ends, and its neighbours."""
    words = [token.text.lower() for token in tokens]
    return [
        [
            *(f"w{offset}={_at(words, at + offset)}" for offset in (-2, -1, 0, 1)),
            *(f"end{size}={word[-size:]}" for size in (1, 2, 3, 4)),
            f"start={word[:4]}",
            f"title={tokens[at].text.istitle() and at > 0}",
        ]
        for at, word in enumerate(words)
    ]


def cue_features(words: Sequence[str], tags: Sequence[str], known: Mapping[str, str], hints: Sequence[str]) -> Features:
    """For cues: a window of words and tags, how the word was labelled in training, and the last likely cue."""
    rows = []
    opener, opened_at, breaks = "", 0, 0
    for at, word in enumerate(words):
        row = [f"w={word}", f"known={known.get(word)}", f"hint={hints[at]}"]
        if word in known or hints[at] != "O":
            since = f"{opener}|{min(breaks, 2)}"
            row += [f"w{offset}={_at(words, at + offset)}" for offset in (-2, -1, 1, 2)]
            row += [f"t{offset}={word}|{_at(tags, at + offset)[:2]}" for offset in (-1, 0, 1)]
            row += [
                f"left={_at(words, at - 1)}|{word}",
                f"right={word}|{_at(words, at + 1)}",
                f"right2={word}|{_at(words, at + 1)}|{_at(words, at + 2)}",
                f"since={since}",
                f"since_word={bool(opener)}|{min(breaks, 1)}|{word}",
                f"distance={bool(opener)}|{min(breaks, 1)}|{_bucket(at - opened_at)}|{known.get(word)}",
                f"hint_word={hints[at]}|{word}",
                f"contrast={word}|{'sino' in words[at : at + 15]}",
                f"first={at == 0}",
            ]
        rows.append(row)
        breaks += tags[at][:1] in ("f", "c") and word != "ni"
        if hints[at].startswith("B"):
            opener, opened_at, breaks = word, at, 0
    return rows


def _opens_clause(tags: Sequence[str]) -> bool:
    return next((tag[0] == "v" for tag in tags if tag[0] in "fc" or tag in ("vmi", "vms", "pr")), False)


def scope_features(
    words: Sequence[str], tags: Sequence[str], cue: Sequence[int], others: Sequence[int], hint: range, language: str
) -> Features:
    """For the scope of one cue: each token, its place relative to the cue, and what lies between the two."""
    name, first, last = words[cue[0]], cue[0], cue[-1]
    # Whether a finite verb comes before the next punctuation: then a comma or conjunction opens a clause.
    next_verb = [_opens_clause(tags[at + 2 : at + 10]) for at in range(len(words))]
    rows = []
    for at, word in enumerate(words):
        side = "L" if at < first else "R" if at > last else "C" if at in cue else "M"
        between = range(at + 1, first) if side == "L" else range(last + 1, at)
        passed = [tags[position] for position in between[:40]]
        verbs = min(sum(tag[:1] == "v" and tag[2:3] in "ism" for tag in passed), 2)
        stops = min(sum(tag[:1] == "f" for tag in passed), 2)
        joins = min(sum(tag[:1] == "c" for tag in passed), 2)
        tag, before, after = tags[at], _at(tags, at - 1), _at(tags, at + 1)
        state = f"{verbs}{stops}{joins}"
        features = [
            f"w={word}",
            f"stem={stem(word, language)}",
            f"t={tag}",
            f"w-1={_at(words, at - 1)}",
            f"w+1={_at(words, at + 1)}",
            f"t-1={before[:2]}|{tag[:2]}",
            f"t+1={tag[:2]}|{after}",
            f"wt+1={word}|{after[:1]}",
            f"ttt={before[:1]}{tag[:1]}{after[:1]}",
            f"cue={name}",
            f"cue_tag={name}|{tag[:1]}",
            f"cue_next={_at(tags, first + 1)[:2]}|{tag[:1]}",
            f"distance={_bucket(len(between))}",
            f"state={state}",
            f"state_tag={state}|{tag}",
            f"other_cue={at in others}|{at + 1 in others}|{any(position in between for position in others)}",
            f"hint={at in hint}|{at + 1 in hint}",
            f"ahead={after}|{_at(tags, at + 2)}",
            f"ahead_words={_at(words, at + 1)}|{_at(tags, at + 2)[:1]}",
            f"state_next={state}|{after}",
            f"verb_ahead={after}|{next_verb[at]}",
            f"near_end={_bucket(len(words) - at)}|{after[:1]}",
            f"chain={''.join(part[:1] for part in passed) if len(passed) < 6 else '+'}|{tag[:1]}",
        ]
        if side == "L":
            features += [f"verb={stem(_at(words, first + 1), language)}", f"edge={at == 0}|{state}"]
            features += [f"behind={before}|{state}", f"behind_word={_at(words, at - 1)}|{tag[:1]}"]
        rows.append([f"{side}:{feature}" for feature in features] + [side])
    return rows
