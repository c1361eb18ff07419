"""Small invented graphs for the linking tests."""

PREFIXES = """
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
@prefix obo: <http://purl.obolibrary.org/obo/> .
"""

PLACES = (
    PREFIXES
    + """
:us a :Country ; rdfs:label "United States" ; :population 330000000 .
:france a :Country ; rdfs:label "France", "Francia"@es ; :population 67000000 .
:italy a :Country ; rdfs:label "Italy" ; :population 59000000 .
:texas a :Region ; rdfs:label "Texas" ; :parentFeature :us .
:alabama a :Region ; rdfs:label "Alabama" ; skos:altLabel "AL" ; :parentFeature :us .
:wv a :Region ; rdfs:label "West Virginia" ; :parentFeature :us .
:virginia a :Region ; rdfs:label "Virginia" ; :parentFeature :us .
:paris a :Town ; rdfs:label "Paris" ; :parentFeature :france ; :population 2100000 .
:paris_tx a :Town ; rdfs:label "Paris" ; :parentFeature :texas ; :population 25000 .
:dallas a :Town ; rdfs:label "Dallas" ; :parentFeature :texas ; :population 1300000 .
:mobile a :Town ; rdfs:label "Mobile" ; :parentFeature :alabama ; :population 190000 .
:henry a :Town ; rdfs:label "Henry" ; :parentFeature :virginia ; :population 300 .
:marseille a :Town ; rdfs:label "Marseille" ; :parentFeature :france ; :population 870000 .
:louis a :Town ; rdfs:label "Saint Louis" ; :parentFeature :us ; :population 300000 .
"""
)

TERMS = (
    PREFIXES
    + """
:finding a owl:Class ; rdfs:label "Clinical finding" .
:loss rdfs:subClassOf :finding ; rdfs:label "Hearing loss", "pérdida auditiva"@es ; oio:hasExactSynonym "Deafness" .
:snhl rdfs:subClassOf :loss ; rdfs:label "Sensorineural hearing loss" .
:cyst rdfs:subClassOf :finding ; rdfs:label "Renal cyst", "quiste renal"@es .
:edema rdfs:subClassOf :finding ; rdfs:label "Edema" .
:palmar rdfs:subClassOf :finding ; rdfs:label "Palmar pits" .
:plantar rdfs:subClassOf :finding ; rdfs:label "Plantar pits" .
:pit rdfs:subClassOf :finding ; rdfs:label "Preauricular pit" .
:asd rdfs:subClassOf :finding ; rdfs:label "Atrial septal defect" ; oio:hasExactSynonym "ASD" .
:old a owl:Class ; rdfs:label "obsolete Dropsy" ; owl:deprecated true ; obo:IAO_0100001 :edema .
:gone a owl:Class ; rdfs:label "Vapours" ; owl:deprecated true .
:retina a owl:Class ; rdfs:label "retina" .
:cortex a owl:Class ; rdfs:label "cortex" .
:body a owl:Class ; rdfs:label "cell body" .
:esc a owl:Class ; rdfs:label "embryonic stem cell" .
:vitamin a owl:Class ; rdfs:label "vitamin A" .
"""
)

MUSIC = (
    PREFIXES
    + """
:ada a :Singer ; rdfs:label "Ada B. Quill" .
:album a :Album ; rdfs:label "Blue Harbour" ; :artist :ada .
:song a :Song ; rdfs:label "Blue Harbour" ; :writer :ada .
:yesterday a :Song ; rdfs:label "Yesterday" ; :writer :ada .
:hugo a :Singer ; rdfs:label "Hugo Marlowe" .
:portrait a :Painting ; rdfs:label "Hugo Marlowe" ; :depicts :hugo ; :owner :gallery ; :medium :oil ; :style :naive .
:planet a :Thing ; rdfs:label "Mercury" ; rdfs:comment "The planet whose orbit is nearest to the sun." .
:metal a :Thing ; rdfs:label "Mercury" ; rdfs:comment "A toxic liquid metal used in thermometers." .
"""
)


def links(graph, text, **options):
    """Each mention's words, and the local name of its entity."""
    (linked,) = graph.link(text, **options)
    return [(found.text, found.iri and found.iri.rpartition("/")[2]) for found in linked]


def annotated(text, *mentions):
    """A document whose mentions are pairs of words and a local name."""
    spans = [(text.index(words), words, name) for words, name in mentions]
    listed = [{"start": at, "end": at + len(w), "iri": n and f"http://example.org/{n}"} for at, w, n in spans]
    return {"text": text, "mentions": listed}
