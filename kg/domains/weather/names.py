"""The namespaces of the weather ontology and of the vocabularies that it is aligned with."""

from kg.store.terms import Namespace

WX = Namespace("https://w3id.org/ontoloom/weather#")
SOSA = Namespace("http://www.w3.org/ns/sosa/")
TIME = Namespace("http://www.w3.org/2006/time#")
QUDT = Namespace("http://qudt.org/schema/qudt/")
UNIT = Namespace("http://qudt.org/vocab/unit/")
KIND = Namespace("http://qudt.org/vocab/quantitykind/")
GEO = Namespace("http://www.opengis.net/ont/geosparql#")
STATION = Namespace("https://w3id.org/ontoloom/station/")

PREFIXES = {"wx": str(WX), "sosa": str(SOSA), "time": str(TIME), "qudt": str(QUDT), "unit": str(UNIT), "geo": str(GEO)}
