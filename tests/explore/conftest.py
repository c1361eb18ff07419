import pytest

INSTITUTE = """
@prefix foaf: <http://xmlns.com/foaf/0.1/> .
:cooperateWith a owl:ObjectProperty .
:Professor rdfs:subClassOf :Person .
:rudi a :Professor ; foaf:name "Rudi Studer" ; :phone "555-1234" ; :publication :p1, :p2 .
:victor a :Person ; foaf:name "Victor Vianu" ; :publication :p1 .
:jose a :Person ; foaf:name "José Muñoz" ; :publication :p2, :p3 .
:loner a :Person ; foaf:name "Greta Garbo" ; :publication :p4 .
:p1 a :Article ; :title "Querying ontologies" ; :year 2004 ; :isAbout :db .
:p2 a :Book ; :title "Handbook of the Web" ; :year 2005 .
:p3 a :Article ; :title "Graph mining" ; :year 2004 ; :isAbout :db .
:p4 a :Article ; :title "On being alone" ; :year 1932 .
:db a :Topic ; skos:prefLabel "Databases"@en, "Bases de datos"@es ; skos:altLabel "DBMS" .
"""


@pytest.fixture
def institute(graph):
    return graph(INSTITUTE)


@pytest.fixture
def institute_file(tmp_path, institute):
    path = tmp_path / "institute.ttl"
    institute.export(path)
    return path


@pytest.fixture
def short():
    """The local name of a term or an IRI."""
    return lambda term: term.strip("<>").replace("#", "/").rpartition("/")[2]
