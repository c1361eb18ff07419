"""Prefixes: those built in, and those that a store has met."""

import re
from collections.abc import ItemsView, Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from kg.errors import InputError
from kg.store import terms
from kg.store.terms import Term

_OBO_ONTOLOGIES = """
    ADO AEO AGRO AISM AMPHX APO APOLLO_SV ARO AfPO BCO BFO BMONT BSPO BTO CARO CDAO CDNO CHEBI CHEMINF CHIRO CHMO CIDO
    CIO CL CLAO CLO CLYH CMO COB COLAO CRO CTENO CTO CVDO DDANAT DDPHENO DIDEO DISDRIV DOID DRON DUO ECAO ECO ECOCORE
    ECTO EMAPA EMRO ENVO EPIO EUPATH EXMO ExO FAO FBbi FBbt FBcv FBdv FIDEO FLOPO FMA FOBI FOODON FOVT FYPO GALLONT GAZ
    GECKO GENEPIO GENO GEO GNO GO GSSO HANCESTRO HAO HOM HP HSO HTN HsapDv IAO ICEO ICO IDO INO KISAO LABO LEPAO MA
    MAMO MAXO MCO MCRO MF MFMO MFOEM MFOMD MI MIAPA MICRO MMO MOD MONDO MOP MP MPATH MPIO MRO MS MmusDv NBO NCBITaxon
    NCIT NCRO NGBO NOMEN OAE OARCS OBA OBCS OBI OBIB OCCO OGG OGMS OGSF OHD OHMI OHPI OMIT OMO OMP OMRSE ONE ONS
    ONTOAVIDA ONTONEO OOSTT OPL OPMI ORNASEQ OVAE OlatDv PATO PBPKO PCL PCO PDRO PECO PHIPO PLANA PLANP PO PORO PPO PR
    PREFER PROCO PSDO PSO PW PdumDv RBO RO RS RXNO SBO SCDO SEPIO SIBO SLSO SO SPD STATO SWO SYMP T4FS TAXRANK TO TRANS
    TTO TXPO UBERON UO UPHENO VBO VO VT VTO VariO WBPhenotype WBbt WBls XAO XCO XLMOD XPO ZECO ZFA ZFS ZP
"""

BUILT_IN: dict[str, str] = {
    "rdf": str(terms.RDF),
    "rdfs": str(terms.RDFS),
    "owl": str(terms.OWL),
    "xsd": str(terms.XSD),
    "sh": str(terms.SH),
    "skos": str(terms.SKOS),
    "skosxl": str(terms.SKOSXL),
    "dc": str(terms.DC),
    "dcterms": str(terms.DCTERMS),
    "dct": str(terms.DCTERMS),
    "foaf": str(terms.FOAF),
    "prov": str(terms.PROV),
    "schema": str(terms.SCHEMA),
    "obo": str(terms.OBO),
    "oboInOwl": str(terms.OBO_IN_OWL),
    "dcat": "http://www.w3.org/ns/dcat#",
    "geo": "http://www.opengis.net/ont/geosparql#",
    "nif": "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#",
    "oa": "http://www.w3.org/ns/oa#",
    "org": "http://www.w3.org/ns/org#",
    "qudt": "http://qudt.org/schema/qudt/",
    "sosa": "http://www.w3.org/ns/sosa/",
    "time": "http://www.w3.org/2006/time#",
    "unit": "http://qudt.org/vocab/unit/",
    "vcard": "http://www.w3.org/2006/vcard/ns#",
    "void": "http://rdfs.org/ns/void#",
    "ol": str(terms.OL),
    "olt": "https://w3id.org/ontoloom/text#",
    "us": "https://w3id.org/ontoloom/ultrasound#",
    "wx": "https://w3id.org/ontoloom/weather#",
    "msg": "https://w3id.org/ontoloom/messaging#",
    **{name: f"{terms.OBO}{name}_" for name in _OBO_ONTOLOGIES.split()},
}

_SCHEMES = ("urn", "mailto", "tag", "tel", "did", "doi", "info", "data", "file", "uuid", "ark")
_PLAIN_NAME = re.compile(r"(?:\w(?:[\w.-]*[\w-])?)?")
_NUMBERS = {"integer": r"[+-]?\d+", "decimal": r"[+-]?\d*\.\d+", "double": r"[+-]?(\d+\.?\d*|\.\d+)[eE][+-]?\d+"}


class Binding(NamedTuple):
    """A prefix as one file declared it."""

    prefix: str
    namespace: str
    source: str


class Prefixes(Mapping[str, str]):
    """Prefixes and their namespaces. A remembered prefix wins over a built-in one.

    One that two files bind differently is left out when iterating, and looking it up is an error naming both.

    >>> Prefixes().term("UBERON:0002107")
    '<http://purl.obolibrary.org/obo/UBERON_0002107>'
    """

    def __init__(self, bindings: Iterable[Binding] = ()) -> None:
        self.bindings = tuple(bindings)
        met: dict[str, dict[str, str]] = {}
        for prefix, namespace, source in self.bindings:
            met.setdefault(prefix, {}).setdefault(namespace, source)
        self.remembered = {prefix: next(iter(found)) for prefix, found in met.items() if len(found) == 1}
        self._ambiguous = {prefix: found for prefix, found in met.items() if len(found) > 1}
        self._usable = self.remembered | {prefix: space for prefix, space in BUILT_IN.items() if prefix not in met}

    def __getitem__(self, prefix: str) -> str:
        if prefix in self._ambiguous:
            choices = " and as ".join(f"<{space}> in {source}" for space, source in self._ambiguous[prefix].items())
            raise InputError(f"the prefix {prefix}: is bound as {choices}; write the full IRI or declare the prefix")
        return self._usable[prefix]

    def __contains__(self, prefix: object) -> bool:
        return prefix in self._usable or prefix in self._ambiguous

    def __iter__(self) -> Iterator[str]:
        return iter(self._usable)

    def __len__(self) -> int:
        return len(self._usable)

    def items(self) -> ItemsView[str, str]:
        return self._usable.items()

    def expand(self, name: str) -> str:
        """The bare IRI for a full, bracketed or prefixed one."""
        name = name.strip()
        prefix, colon, local = name.partition(":")
        if name.startswith("<") and name.endswith(">"):
            name = name[1:-1]
        elif not colon:
            raise InputError(f"{name!r} is not an IRI: write a full one, or a prefixed name such as rdfs:label")
        elif prefix in self and not local.startswith("//"):
            name = self[prefix] + local
        elif not local.startswith("//") and prefix.lower() not in _SCHEMES:
            near = get_close_matches(prefix, self._usable, n=1)
            hint = f"did you mean {near[0]}:?" if near else f"write the full IRI, or <{name}> if that is one"
            raise InputError(f"the prefix {prefix}: is not known; {hint}")
        return terms.iri(name)[1:-1]

    def term(self, text: str) -> Term:
        """The term that a person means by an IRI, a blank node, `a`, or a literal as Turtle writes it."""
        text = text.strip()
        if text == "a":
            return terms.RDF.type
        if text in ("true", "false"):
            return terms.literal(text, terms.XSD.boolean)
        for name, pattern in _NUMBERS.items():
            if re.fullmatch(pattern, text, re.ASCII):
                return terms.literal(text, terms.XSD[name])
        if typed := re.fullmatch(r'(".*")\^\^([^"]+)', text, re.DOTALL):
            text = f"{typed[1]}^^<{self.expand(typed[2])}>"
        if text.startswith(('"', "_:", "<<")):
            return terms.unparse(terms.parse(text))
        return f"<{self.expand(text)}>"

    def shorten(self, term: Term) -> str:
        """A term as Turtle would write it, with a prefix where one fits. `term` reads it back."""
        if terms.is_literal(term) and term.endswith(">"):
            text, _, datatype = term.rpartition("^^")
            return f"{text}^^{self.shorten(datatype)}"
        if terms.is_iri(term):
            for length in self._lengths:
                prefix = self._by_namespace.get(term[1 : length + 1])
                if prefix is not None and _PLAIN_NAME.fullmatch(local := term[length + 1 : -1]):
                    return f"{prefix}:{local}"
        return term

    @cached_property
    def _by_namespace(self) -> dict[str, str]:
        return {namespace: prefix for prefix, namespace in reversed(self._usable.items())}

    @cached_property
    def _lengths(self) -> list[int]:
        return sorted({len(namespace) for namespace in self._by_namespace}, reverse=True)
