"""The SPARQL Service Description."""

from kg import KnowledgeGraph
from kg.store.columns import quad_frame
from kg.store.formats import serialize
from kg.store.terms import RDF, Namespace, iri

SD = Namespace("http://www.w3.org/ns/sparql-service-description#")
FORMATS = Namespace("http://www.w3.org/ns/formats/")
_RDF_FORMATS = ("Turtle", "N-Triples", "N-Quads", "TriG", "RDF_XML", "JSON-LD")
_RESULT_FORMATS = tuple(f"SPARQL_Results_{name}" for name in ("JSON", "XML", "CSV", "TSV"))


def describe_service(endpoint: str, graph: KnowledgeGraph, format: str) -> bytes:
    facts = [(RDF.type, SD.Service), (SD.endpoint, iri(endpoint)), (SD.supportedLanguage, SD.SPARQL11Query)]
    facts += [(SD.resultFormat, FORMATS[name]) for name in _RESULT_FORMATS + _RDF_FORMATS]
    if graph.attachment or not graph.store.read_only:
        facts += [(SD.supportedLanguage, SD.SPARQL11Update), *((SD.inputFormat, FORMATS[n]) for n in _RDF_FORMATS)]
    if graph.settings.union_default_graph:
        facts.append((SD.feature, SD.UnionDefaultGraph))
    if graph.settings.allow_hosts:
        facts.append((SD.feature, SD.BasicFederatedQuery))
    quads = quad_frame((iri(f"{endpoint}#service"), *fact) for fact in facts)
    return b"".join(serialize(quads, format, {"sd": str(SD), "formats": str(FORMATS)}))
