"""Formatting Turtle, TriG, N-Triples and N-Quads."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from kg.authoring.formatting.blocks import Block, Comment, Spellings, arranged, banners, is_generated, refuse_relative
from kg.authoring.outline import Statement, Token, tokens, turtle_statements
from kg.store import formats
from kg.store.formats import LossError
from kg.store.formats.document import Document
from kg.store.formats.writers.layout import in_order
from kg.store.terms import OWL, XSD

_SEPARATORS = (";", ",", ".")


def format_turtle(document: Document) -> str:
    text, syntax, spellings = document.text(), document.source.syntax().name, Spellings()
    statements = list(turtle_statements(text, document.base))
    reading = formats.read(data=_marked(text, statements, spellings), format=syntax, base=document.base)
    quads, by_line = reading.frame(), syntax in ("nt", "nq")
    pieces = formats.serialize(in_order(quads.unique()) if by_line else quads, syntax, reading.prefixes)
    body = spellings.restored(b"".join(pieces).decode())
    body = body if by_line else _with_long_strings(body)
    directives = [] if by_line else _directives(statements, reading.prefixes)
    refuse_relative(document, "\n".join([body, *directives]))

    header, original = _commented(text, statements)
    parts = ["\n".join(filter(None, [_lines(header), *directives]))]
    if (quads["g"] != "").any():
        if stray := next((comment for block in original for comment in block.comments), None):
            raise LossError(
                f"{document.source.name}, line {stray.line}: in a file with named graphs only the opening comments can "
                "be kept, so the file is unchanged. Move this one to the top, or make it an rdfs:comment."
            )
        parts.append(re.sub(r"\A(?:@prefix .*\n)*", "", body))
    else:
        written = [
            _block(one, body[one.code[0].start : one.code[-1].end])
            for one in turtle_statements(body, document.base)
            if one.code and not one.is_directive
        ]
        parts += map(_with_comments, arranged(_by_subject(written) if by_line else written, original, quads))
    return "\n\n".join(filter(None, map(str.strip, parts))) + "\n"


def _marked(text: str, statements: list[Statement], spellings: Spellings) -> str:
    pieces, done = [], 0
    for statement in statements:
        for previous, token in pairwise(statement.code):
            if previous.text == "^^" and statement.iris.get(token.text) == XSD.string:
                stand_in = f"<{spellings.string_type()}>"
            elif previous.kind == "string" and token.text.startswith("@") and "--" not in token.text:
                stand_in = "@" + spellings.language(token.text[1:])
            else:
                continue
            pieces += [text[done : token.start], stand_in]
            done = token.end
    return "".join([*pieces, text[done:]])


def _with_long_strings(text: str) -> str:
    """Text of several lines reads best in triple quotes."""
    pieces, done = [], 0
    for token in tokens(text) if "\\n" in text else ():
        if token.kind == "string" and "\\n" in token.text:
            inner = re.sub(r'\\(?:(n)|(")(?!\\"|$)|.)', lambda m: "\n" if m[1] else m[2] or m[0], token.text[1:-1])
            pieces += [text[done : token.start], f'"""{inner}"""' if "\n" in inner else token.text]
            done = token.end
    return "".join([*pieces, text[done:]])


def _directives(statements: list[Statement], prefixes: dict[str, str]) -> list[str]:
    """Every prefix stays, used or not. So does the base, though every IRI is written in full."""
    others = [
        f"@{one.code[0].text.lower().lstrip('@')} {one.iris.get(one.code[1].text, one.code[1].text)} ."
        for one in statements
        if one.is_directive and "prefix" not in one.code[0].text.lower()
    ]
    return [*dict.fromkeys(others), *(f"@prefix {name}: <{space}> ." for name, space in sorted(prefixes.items()))]


def _block(statement: Statement, text: str = "") -> Block:
    iris = statement.iris
    sources = (iris.get(o.text) for p, o in pairwise(statement.code) if iris.get(p.text) == OWL.annotatedSource)
    return Block(statement.subject, list(iris.values()), text, next(sources, None))


def _by_subject(lines: list[Block]) -> Iterator[Block]:
    groups: dict[str, list[Block]] = {}
    for line in lines:
        groups.setdefault(line.text.partition(" ")[0], []).append(line)
    for group in groups.values():
        mentions = [term for line in group for term in line.mentions]
        yield Block(group[0].subject, mentions, "\n".join(line.text for line in group))


def _commented(text: str, statements: list[Statement]) -> tuple[list[Comment], list[Block]]:
    """The comments that open the file or stand among its directives, and a block for each statement."""
    ends, generated = [match.end() for match in re.finditer(r"\r\n?|\n", text)], banners(text)
    header: list[Comment] = []
    blocks: list[Block] = []
    for statement in statements:
        own_name = f"###  {(statement.subject or '')[1:-1]}"  # the OWL API writes one above each term
        comments = [
            Comment(token.text.rstrip(), bisect_right(ends, token.start) + 1, is_heading, after)
            for token, is_heading, after in _comments(statement)
            if token.start not in generated and token.text != own_name and not is_generated(token.text)
        ]
        if statement.is_directive and not blocks:
            header += comments
        elif statement.is_directive or not statement.code:
            blocks.append(Block.of_comments(comments))
        else:
            blocks.append(block := _block(statement))
            block.comments = comments
            if len(blocks) == 1 and not header and comments and comments[0].line == 1 and comments[0].is_heading:
                header.append(comments.pop(0))
    return header, blocks


def _comments(statement: Statement) -> Iterator[tuple[Token, bool, str | None]]:
    """Each comment, whether it is a heading, and the last token of the line that it ends."""
    last: str | None = None
    begun = False
    for place, token in enumerate(statement.tokens):
        if token.kind == "comment":
            following = [one.kind for one in statement.tokens[place + 1 : place + 3]]
            yield token, not begun and following == ["newline", "newline"], last
        elif token.kind == "newline":
            last = None
        else:
            begun = True
            last = last if token.text in _SEPARATORS else _anchor(statement.tokens, place)


def _anchor(line: list[Token], place: int) -> str:
    """What a token is known by; a language tag or datatype goes with its text."""
    token, before = line[place], line[max(place - 2, 0) : place]
    if token.text.startswith("@") and before:
        return before[-1].text + token.text
    return "".join(one.text for one in (*before, token)) if before and before[-1].text == "^^" else token.text


def _lines(comments: list[Comment]) -> str:
    return "\n".join(comment.text + "\n" * comment.is_heading for comment in comments)


def _with_comments(block: Block) -> str:
    """A comment returns to the end of the line that ends as its own did, or else goes above the term."""
    if not block.text or not block.comments:
        return block.text or _lines(block.comments)
    found = tokens(block.text + "\n")
    free: dict[str, list[int]] = {}
    last = ""
    for place, token in enumerate(found):
        if token.kind == "newline":
            free.setdefault(last, []).append(token.start)
        elif token.text not in _SEPARATORS:
            last = _anchor(found, place)
    above, inline = [], {}
    for comment in block.comments:
        if comment.after and free.get(comment.after):
            inline[free[comment.after].pop(0)] = comment.text
        else:
            above.append(comment.text)
    text = block.text
    for position in sorted(inline, reverse=True):
        text = f"{text[:position]}  {inline[position]}{text[position:]}"
    return "\n".join([*above, text])
