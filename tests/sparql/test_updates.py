import pytest

from kg.errors import InputError, NotAllowedError, NotFoundError, RejectedError
from kg.store.terms import lexical, local_name


def held(knowledge):
    """Each quad as `graph: subject predicate object`, by local names."""
    snapshot = knowledge.snapshot()
    rows = snapshot.decode(snapshot.quads()).rows()
    return sorted(f"{local_name(g)}: {local_name(s)} {local_name(p)} {lexical(o)}".strip(": ") for s, p, o, g in rows)


@pytest.mark.parametrize(("wrap", "prefix"), [("{}", ""), (":g {{ {} }}", "g: ")])
def test_a_triple_both_deleted_and_inserted_stays(graph, wrap, prefix):
    knowledge = graph(wrap.format(":queue :at 1, 2, 3 ."))
    result = knowledge.update("DELETE { ?s :at ?n } INSERT { ?s :at ?m } WHERE { ?s :at ?n BIND(?n - 1 AS ?m) }")
    assert held(knowledge) == [f"{prefix}queue at {number}" for number in (0, 1, 2)]
    assert (result.added, result.removed) == (1, 1)


def test_a_delete_without_a_graph_acts_wherever_the_query_saw_the_triple(graph):
    text = ":a :p 1 . :g { :a :p 1, 2 } :h { :a :p 1 } <urn:ontoloom:notes> { :a :p 1 }"
    knowledge = graph(text)
    knowledge.update("DELETE DATA { :a :p 1 }")
    assert held(knowledge) == ["g: a p 2", "notes: a p 1"]
    knowledge = graph(text)
    knowledge.update("DELETE { ?s :p ?o } USING :h WHERE { ?s :p ?o }")
    assert held(knowledge) == ["a p 1", "g: a p 1", "g: a p 2", "notes: a p 1"]


def test_an_insert_goes_to_the_graph_that_its_solution_deleted_from(graph):
    knowledge = graph(":g { :a :old 1 ; :is 0 } :h { :b :old 2 ; :is 0 . :c :is 0 }")
    knowledge.update("DELETE { ?s :old ?o } INSERT { ?s :new 9 } WHERE { ?s :is 0 OPTIONAL { ?s :old ?o } }")
    assert [line for line in held(knowledge) if " is " not in line] == ["c new 9", "g: a new 9", "h: b new 9"]


def test_an_insert_with_two_possible_graphs_is_refused_whole(graph):
    knowledge = graph(":g { :a :p 1 } :h { :a :p 1 }")
    with pytest.raises(RejectedError, match=r"example.org/g> and <http://example.org/h>.*GRAPH or WITH"):
        knowledge.update("INSERT DATA { :x :p 0 } ; DELETE { ?s :p 1 } INSERT { ?s :p 2 } WHERE { ?s :p 1 }")
    knowledge.update("WITH :g DELETE { ?s :p 1 } INSERT { ?s :p 2 } WHERE { ?s :p 1 }")
    assert held(knowledge) == ["g: a p 2", "h: a p 1"]


def test_later_operations_see_earlier_ones_in_one_revision(graph):
    knowledge = graph(":a :p 01 .")
    before = knowledge.store.revision
    knowledge.update("INSERT { ?s :q ?o } WHERE { ?s :p ?o } ; DELETE WHERE { ?s :p ?o ; :q ?o } ; ADD DEFAULT TO :g")
    assert held(knowledge) == []
    assert column_at(knowledge, before) == ["01"]
    assert knowledge.store.revision == before + 1


def column_at(knowledge, revision):
    return [lexical(term) for term in knowledge.query("SELECT ?o { ?s ?p ?o }", at=revision).terms["o"]]


def test_a_delete_names_the_exact_term(graph):
    knowledge = graph(":a :p 1, 01, 1.0 .")
    knowledge.update("DELETE DATA { :a :p 01 }")
    assert held(knowledge) == ["a p 1", "a p 1.0"]


@pytest.mark.parametrize("count", [3, 30])
def test_templates_make_new_blank_nodes_and_skip_illegal_triples(graph, count):
    knowledge = graph(" ".join(f":s{number} :p {number} ." for number in range(count)))
    update = (
        "INSERT { ?s :r [ :of <<( ?s :p ?o )>> ] . ?o :p ?s . ?s ?o 1 . ?s :p ?none . :a :b :c } WHERE { ?s :p ?o }"
    )
    assert knowledge.update(update).added == 2 * count + 1
    assert knowledge.update(update).added == 2 * count
    assert len(knowledge.query("SELECT DISTINCT ?b { ?s :r ?b . ?b :of <<( ?s :p ?o )>> }")) == 2 * count


def test_parameters_fill_templates(graph):
    knowledge = graph(":a :p 1 .")
    knowledge.update("INSERT { ?s :note ?text } WHERE { }", params={"s": ":a", "text": "} ; CLEAR ALL"})
    assert held(knowledge) == ["a note } ; CLEAR ALL", "a p 1"]


def test_graph_management_loses_nothing_by_a_slip(graph):
    knowledge = graph(":a :p 0 . :g { :a :p 1 } <urn:ontoloom:notes> { :a :p 2 }")
    with pytest.raises(NotFoundError, match="no graph"):
        knowledge.update("MOVE :misspelt TO :g")
    with pytest.raises(InputError, match="already exists"):
        knowledge.update("CREATE GRAPH :g")
    knowledge.update("COPY SILENT :misspelt TO :g ; CLEAR DEFAULT")
    assert held(knowledge) == ["g: a p 1", "notes: a p 2"]
    knowledge.update("DROP ALL")
    assert held(knowledge) == ["notes: a p 2"]


def test_updates_see_inferences_but_never_store_them(graph):
    knowledge = graph(":Cat rdfs:subClassOf :Pet . :g { :tom a :Cat }")
    knowledge.reason()
    knowledge.update(
        "INSERT { ?s :fed 1 } WHERE { ?s a :Pet } ; INSERT { GRAPH ?g { ?s :seen 1 } } WHERE { GRAPH ?g { ?s a ?t } }"
    )
    assert {"tom fed 1", "g: tom seen 1"} <= set(held(knowledge))
    assert knowledge.query("ASK { :tom a :Pet }")
    assert not knowledge.query("ASK { :tom a :Pet }", inferred=False)
    knowledge.update("DELETE DATA { :tom a :Cat }")
    assert not knowledge.query("ASK { :tom a :Pet }")


def test_nothing_is_fetched_from_a_host_that_is_not_allowed(graph, site, tmp_path):
    server, knowledge = site(), graph(":a :p 1 .")
    (tmp_path / "a.ttl").write_text("<e:a> <e:p> 1 .")
    for address in (f"{server.url}/data", (tmp_path / "a.ttl").as_uri()):
        with pytest.raises(NotAllowedError):
            knowledge.update(f"LOAD <{address}>")
        assert knowledge.update(f"LOAD SILENT <{address}>").added == 0
    service = f"SERVICE <{server.url}/sparql> {{ ?s ?p ?o }}"
    for pattern in (service, f"FILTER EXISTS {{ {service} }}", f"BIND(<{server.url}> AS ?e) SERVICE ?e {{ }}"):
        with pytest.raises(NotAllowedError, match="--allow-host"):
            knowledge.query(f"ASK {{ {pattern} }}")
    with pytest.raises(NotAllowedError):
        knowledge.update(f"INSERT {{ ?s ?p ?o }} WHERE {{ {service} }}")
    assert server.requests == []


def test_an_allowed_host_cannot_redirect_to_another(graph, site):
    allowed, other = site(), site()
    allowed.pages = {
        "/away": (302, {"Location": f"{other.url}/data.ttl"}, ""),
        "/moved": (302, {"Location": "/data.ttl"}, ""),
        "/data.ttl": (200, {"Content-Type": "text/turtle"}, "<a> <p> 01 ."),
    }
    knowledge = graph(allow_hosts=[allowed.host])
    with pytest.raises(NotAllowedError):
        knowledge.update(f"LOAD <{allowed.url}/away>")
    with pytest.raises(NotAllowedError):
        knowledge.query(f"ASK {{ SERVICE <{allowed.url}/away> {{ ?s ?p ?o }} }}")
    assert other.requests == []
    knowledge.update(f"LOAD <{allowed.url}/moved> INTO GRAPH <e:g>")
    assert held(knowledge) == ["g: a p 01"]


def test_a_service_is_asked_only_about_what_can_join(graph, site):
    server = site()
    server.pages["/sparql"] = graph(":a :size 01 . :b :size 2 .")
    knowledge = graph(":a :p 1 .", allow_hosts=[server.host])
    result = knowledge.query(f"SELECT ?n {{ ?s :p 1 SERVICE <{server.url}/sparql> {{ ?s :size ?n }} FILTER(?n = 1) }}")
    assert [lexical(term) for term in result.terms["n"]] == ["01"]
    assert "(<http://example.org/a>)" in server.requests[0][1]
    with pytest.raises(InputError, match="404"):
        knowledge.query(f"ASK {{ SERVICE <{server.url}/none> {{ ?s ?p ?o }} }}")
