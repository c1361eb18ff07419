"""The OpenAPI description is complete, typed and true, and no generated request makes the server fail."""

import os
import subprocess
import sys

import pytest
from fastapi.routing import APIRoute
from kg.api import routes
from kg.api.app import create_app
from kg.api.routes.workbench import PAGES

from kg import KnowledgeGraph

DATA = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix sh: <http://www.w3.org/ns/shacl#> .
:ada a :Poet ; rdfs:label "Ada" ; :knows :bo . :bo a :Person . :Poet rdfs:subClassOf :Person .
:Named sh:targetClass :Person ; sh:property [ sh:path rdfs:label ; sh:minCount 1 ] .
"""
UNDESCRIBED = {"/workbench/{name}", "/store/{path:path}", *PAGES}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return create_app(KnowledgeGraph(tmp_path_factory.mktemp("store")), "secret")


def operations(app):
    paths = app.openapi()["paths"]
    return {f"{method.upper()} {path}": one for path, methods in paths.items() for method, one in methods.items()}


def untyped(schema, place):
    """The places in a schema that allow any value."""
    if not isinstance(schema, dict) or not {"type", "$ref", "anyOf", "oneOf", "enum", "const"} & schema.keys():
        return [place]
    parts = [*schema.get("anyOf", []), *schema.get("oneOf", []), *schema.get("prefixItems", [])]
    parts += [schema[key] for key in ("items", "additionalProperties") if schema.get(key, False) is not False]
    named = [found for name, one in schema.get("properties", {}).items() for found in untyped(one, f"{place}.{name}")]
    return named + [found for part in parts for found in untyped(part, place)]


def test_every_route_is_described(app):
    routers = [module.router for module in vars(routes).values() if hasattr(module, "router")]
    served = [route for router in routers for route in router.routes if isinstance(route, APIRoute)]
    names = {f"{way} {one.path}" for one in served for way in one.methods - {"HEAD"} if one.path not in UNDESCRIBED}
    assert len(names) > 80
    assert names - operations(app).keys() == set()
    assert [name for name, one in operations(app).items() if not (one.get("description") and one.get("tags"))] == []


def test_every_parameter_body_and_answer_is_typed(app):
    schemas = dict(app.openapi()["components"]["schemas"])
    del schemas["Failure"]  # open, since each kind of error adds its own details
    for name, operation in operations(app).items():
        schemas |= {f"{name} ?{one['name']}": one.get("schema") for one in operation.get("parameters", [])}
        for part, message in [("body", operation.get("requestBody", {})), *operation["responses"].items()]:
            assert part != "200" or message.get("content"), name
            schemas |= {f"{name} {part} {kind}": one.get("schema") for kind, one in message.get("content", {}).items()}
    assert [place for name, schema in schemas.items() for place in untyped(schema, name)] == []


def test_generated_requests_meet_no_server_error(serve, tmp_path):
    with KnowledgeGraph(tmp_path / ".kg") as knowledge:
        knowledge.load(data=DATA, format="ttl")
    # 503 is the described answer to a request that sets itself a time limit which it cannot meet.
    allowed = '[checks.not_a_server_error]\nexpected-statuses = ["2xx", "3xx", "4xx", "503"]'
    (tmp_path / "schemathesis.toml").write_text(allowed)
    with serve(tmp_path) as server:
        options = {
            "--header": "Authorization: Bearer secret",
            "--checks": "not_a_server_error,status_code_conformance,response_schema_conformance",
            "--phases": "fuzzing",
            "--seed": os.environ.get("FUZZ_SEED", "1"),
            "--max-examples": os.environ.get("FUZZ_EXAMPLES", "6"),
            "--generation-database": "none",
            "--suppress-health-check": "all",
            "--request-timeout": "120",
        }
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", "--no-shrink"]
        command += [f"{name}={value}" for name, value in options.items()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert " passed" in done.stdout
