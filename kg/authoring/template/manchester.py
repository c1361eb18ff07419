"""Class expressions in Manchester syntax, with terms named by label, prefixed name or IRI."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from rapidfuzz import fuzz, process

from kg.errors import InputError
from kg.store import terms
from kg.store.formats.owl.structure import Item, Node
from kg.store.prefixes import Prefixes
from kg.store.terms import RDF, RDFS, XSD, Term

_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.|'(?![\s(){},\]]|$))*'|"(?:[^"\\]|\\.)*"(?:@[\w-]+|\^\^[^\s(){},\]]+)?|<[^<>\s=]+>|[<>]=?"""
    r"|[(){},\[\]]|[^\s(){},\[\]]+"
)
_QUANTIFIERS = {"some": "SomeValuesFrom", "only": "AllValuesFrom"}
_COUNTS = {"min": "MinCardinality", "max": "MaxCardinality", "exactly": "ExactCardinality"}
_FACETS = {">=": "minInclusive", ">": "minExclusive", "<=": "maxInclusive", "<": "maxExclusive"}
_STOPS = {*_QUANTIFIERS, *_COUNTS, "value", "Self", "and", "or", "that", "not", "inverse", *"(){},[]", ""}
_DEEPEST = 60


@dataclass
class Lexicon:
    """The terms that cells may name. `kinds` holds words such as `data property`."""

    prefixes: Prefixes
    kinds: dict[Term, str] = field(default_factory=dict)
    _exact: dict[str, set[Term]] = field(default_factory=lambda: defaultdict(set))
    _folded: dict[str, set[Term]] = field(default_factory=lambda: defaultdict(set))

    def learn(self, label: str, term: Term) -> None:
        self._exact[label].add(term)
        self._folded[" ".join(label.casefold().split())].add(term)

    def find(self, name: str) -> Term | None:
        """The term with this label, else this IRI, else this label in other capitals."""
        if len(name) > 1 and name[0] == name[-1] == "'":
            name = name[1:-1].replace("\\'", "'")
        found = self._exact.get(name)
        if not found and re.fullmatch(r"<[^<>\s]+>|[\w.-]*:[^\s\[\]]*", name):
            return f"<{self.prefixes.expand(name)}>"
        found = found or self._folded.get(" ".join(name.casefold().split()), set())
        if len(found) > 1:
            choices = " and ".join(sorted(map(self.prefixes.shorten, found)))
            raise InputError(f"{name!r} is the label of {choices}; write the one that is meant")
        return next(iter(found), None)

    def term(self, name: str) -> Term:
        if found := self.find(name):
            return found
        name = name.strip("'")
        near = process.extractOne(name, list(self._exact), scorer=fuzz.ratio, score_cutoff=70)
        hint = f"did you mean {near[0]!r}?" if near else "give it a row or an IRI, or name its ontology with --input"
        raise InputError(f"no term is labelled {name!r}; {hint}")

    def is_datatype(self, item: Item) -> bool:
        if isinstance(item, Node):
            return item.name.startswith("Data") and not item.name.endswith(("From", "Value", "Cardinality"))
        return item in XSD or item in (RDFS.Literal, RDF.langString) or self.kinds.get(item) == "datatype"

    def expression(self, text: str) -> Item:
        """A whole cell that is a label is that term, whatever words it holds."""
        return self.find(text) or _Parser(text, self).whole()

    def filled(self, template: str, value: str) -> Item:
        """A template with a cell's value in place of `%`."""
        if template == "%":
            return self.expression(value)
        if re.search(r"\b(?:min|max|exactly|value) %|[<>=] ?%", template):
            is_label = " " in value and value[0] not in "'\""
            return self.expression(template.replace("%", f"'{value}'" if is_label else value))
        return _Parser(template.replace("'%'", "%"), self, self.expression(value)).whole()


class _Parser:
    def __init__(self, text: str, lexicon: Lexicon, slot: Item | None = None) -> None:
        self._lexicon, self._slot = lexicon, slot
        self._tokens: list[str] = _TOKEN.findall(re.sub("[‘’]", "'", text) if "‘" in text else text)[::-1]
        self._depth = 0

    def whole(self) -> Item:
        found = self._union()
        self._expect("")
        return found

    def _peek(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _next(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def _accept(self, *words: str) -> bool:
        return self._peek() in words and bool(self._next())

    def _expect(self, word: str) -> None:
        if (found := self._next()) != word:
            raise InputError(f"expected {word or 'the end'}, but found {found or 'the end'}")

    def _connected(self, name: str, operands: list[Item]) -> Item:
        sort = "Data" if any(map(self._lexicon.is_datatype, operands)) else "Object"
        return Node(sort + name, operands) if len(operands) > 1 or name == "ComplementOf" else operands[0]

    def _union(self) -> Item:
        operands = [self._intersection()]
        while self._accept("or"):
            operands.append(self._intersection())
        return self._connected("UnionOf", operands)

    def _intersection(self) -> Item:
        operands = [self._primary()]
        while self._accept("and", "that"):
            operands.append(self._primary())
        return self._connected("IntersectionOf", operands)

    def _primary(self) -> Item:
        if self._depth > _DEEPEST:
            raise InputError(f"the expression is nested deeper than the limit of {_DEEPEST} levels")
        self._depth += 1
        found: Item
        if self._accept("not"):
            found = self._connected("ComplementOf", [self._primary()])
        elif self._accept("("):
            found = self._union()
            self._expect(")")
            if isinstance(found, str) or found.name == "ObjectInverseOf":
                found = self._restriction(found)
        elif self._accept("{"):
            members = [self._value()]
            while self._accept(","):
                members.append(self._value())
            self._expect("}")
            found = Node("DataOneOf" if terms.is_literal(str(members[0])) else "ObjectOneOf", members)
        else:
            found = self._restriction(self._named())
        self._depth -= 1
        return found

    def _named(self) -> Item:
        if self._accept("inverse"):
            bracketed = self._accept("(")
            inverse = Node("ObjectInverseOf", [self._plainly_named()])
            if bracketed:
                self._expect(")")
            return inverse
        return self._plainly_named()

    def _plainly_named(self) -> Item:
        words = []
        while self._peek() not in _STOPS:
            words.append(self._next())
        if not words:
            raise InputError(f"expected a term, but found {self._peek() or 'the end'}")
        return self._slot if words == ["%"] and self._slot is not None else self._lexicon.term(" ".join(words))

    def _value(self) -> Item:
        if re.match(r'"|[+-]?\.?\d[\d.eE+-]*$|(?:true|false)$', self._peek()):
            return self._lexicon.prefixes.term(self._next())
        return self._plainly_named()

    def _restriction(self, subject: Item) -> Item:
        word = self._peek()
        if self._accept("["):
            return self._limited(subject)
        if not self._accept(*_QUANTIFIERS, *_COUNTS, "value", "Self"):
            return subject
        kind = self._lexicon.kinds.get(str(subject), "property")
        if "property" not in kind or kind == "annotation property":
            name = self._lexicon.prefixes.shorten(str(subject))
            raise InputError(f"{name} is no object or data property, so `{word}` cannot follow it")
        if word == "Self":
            return Node("ObjectHasSelf", [subject])
        if word in _COUNTS:
            if not re.fullmatch("[0-9]+", number := self._next()):
                raise InputError(f"expected a whole number after {word}, but found {number or 'the end'}")
            fillers = [] if self._peek() in ("", ")", "and", "or") else [self._primary()]
            name, arguments = _COUNTS[word], [number, subject, *fillers]
        else:
            fillers = [self._value() if word == "value" else self._primary()]
            name, arguments = _QUANTIFIERS.get(word, "HasValue"), [subject, *fillers]
        is_data = kind == "data property" or any(map(self._lexicon.is_datatype, fillers))
        return Node(("Data" if is_data else "Object") + name, arguments)

    def _limited(self, datatype: Item) -> Item:
        arguments = [datatype]
        while len(arguments) == 1 or self._accept(","):
            facet = self._next()
            if facet not in (*_FACETS, "length", "minLength", "maxLength", "pattern"):
                raise InputError(f"expected a limit such as >= 5, but found {facet or 'the end'}")
            arguments += [XSD[_FACETS.get(facet, facet)], self._value()]
        self._expect("]")
        return Node("DatatypeRestriction", arguments)
