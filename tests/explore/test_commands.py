import pytest

from kg import KnowledgeGraph

RUDI, VICTOR = "http://example.org/rudi", "http://example.org/victor"
COMMANDS = [
    (("search", "Studer", "Vianu"), {"score", "triples", "labels", "query"}, "Querying ontologies"),
    (("themes",), {"label", "members", "size", "density", "conductance"}, "conductance"),
    (("related", RUDI), {"iri", "score", "triples"}, "Victor Vianu"),
    (("connect", RUDI, VICTOR), {"score", "triples"}, "Rudi Studer --publication--> Querying ontologies"),
    (("describe", RUDI), {"iri", "label", "links", "triples"}, "555-1234"),
    (("profile",), {"classes", "properties", "languages", "vocabularies", "links"}, "Professor"),
]


@pytest.mark.parametrize(("command", "fields", "shown"), COMMANDS)
def test_each_command_prints_text_and_json(cli, institute_file, command, fields, shown):
    assert shown in cli(*command, "--data", institute_file).stdout
    assert cli(*command, "--data", institute_file, "--json").rows[0].keys() >= fields
    assert list(institute_file.parent.iterdir()) == [institute_file]


@pytest.mark.parametrize("command", [command for command, *_ in COMMANDS])
def test_an_empty_store_says_how_to_fill_it(cli, command):
    KnowledgeGraph(".kg").close()
    outcome = cli(*command)
    assert "kg load" in outcome.stderr
    assert outcome.exit_code == (2 if RUDI in command else 0)


@pytest.mark.parametrize("command", [("describe",), ("related",), ("connect", RUDI)])
def test_an_unknown_iri_is_exit_2(cli, institute_file, command):
    outcome = cli(*command, "http://example.org/nobody", "--data", institute_file)
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert "nobody> is not in the graph" in outcome.stderr


def test_no_match_says_so(cli, institute_file):
    outcome = cli("search", "Vxxnu", "--data", institute_file, "--json")
    assert (outcome.exit_code, outcome.stdout) == (0, "")
    assert 'No match for "vxxnu". Did you mean vianu?' in outcome.stderr


def test_routes(client, institute):
    def get(verb, **parameters):
        response = http.get(f"/api/{verb}", params=parameters)
        assert response.status_code == 200, response.text
        return response.json()

    http = client(institute)
    assert get("search", words="Studer Vianu") == institute.search("Studer Vianu").to_json()
    assert get("complete", text="stu")[0]["label"] == "Rudi Studer"
    assert len(get("themes", members=1, same_value=["http://example.org/year"])["themes"][0]["members"]) == 1
    assert get("related", iri=RUDI) == [item.to_json() for item in institute.related(RUDI)]
    assert get("connect", start=RUDI, end=VICTOR)[0]["labels"][f"<{VICTOR}>"] == "Victor Vianu"
    (page,) = get("describe", iri=RUDI, property="http://example.org/publication", limit=1, offset=1)["links"]
    assert (page["total"], [value["label"] for value in page["values"]]) == (2, ["Handbook of the Web"])
    assert get("profile") == institute.profile().to_json()
    assert "void:Dataset" in http.get("/api/profile/void").text
    assert http.get("/api/describe", params={"iri": "urn:nobody"}).status_code == 404
