"""The terms of an OWL document, whichever syntax spells them."""

import re
from urllib.parse import urljoin

from kg.errors import InputError
from kg.store import terms
from kg.store.terms import OWL, RDF, RDFS, XSD, Term

STANDARD_PREFIXES = {"rdf": str(RDF), "rdfs": str(RDFS), "xsd": str(XSD), "owl": str(OWL)}

_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")


class Names:
    """Resolves IRIs against a base and prefixes. Each method raises InputError for a name that cannot be used."""

    def __init__(self, base: str, prefixes: dict[str, str]) -> None:
        self.base = base
        self.prefixes = prefixes

    def iri(self, reference: str) -> Term:
        if reference.startswith("#"):
            reference = self.base.partition("#")[0] + reference
        return terms.iri(reference if _ABSOLUTE.match(reference) else urljoin(self.base, reference))

    def abbreviated(self, name: str) -> Term:
        prefix, colon, local = name.partition(":")
        namespace = self.prefixes.get(prefix, STANDARD_PREFIXES.get(prefix)) if colon else None
        if namespace is None:
            raise InputError(f"the prefix of {name} has not been declared")
        return self.iri(namespace + local)

    @staticmethod
    def individual(label: str) -> Term:
        """An anonymous individual, whose label cannot meet those that the mapping makes."""
        return "_:i" + label.removeprefix("_:").encode().hex()

    @staticmethod
    def literal(text: str, datatype: Term | None, language: str | None) -> Term:
        if datatype == RDF.PlainLiteral:
            datatype = None
            if not language and (tagged := re.fullmatch(r"(.*)@([A-Za-z]{2,3}(?:-\w+)*|)", text, re.S)):
                text, language = tagged.groups()
        return terms.literal(text, None, language) if language else terms.literal(text, datatype)
