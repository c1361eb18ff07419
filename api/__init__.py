"""The HTTP server: SPARQL protocol, Graph Store Protocol and the routes under /api/."""
