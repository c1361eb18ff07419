"""A static site for an ontology: hierarchy, search, a page for each term, and diagrams."""

from kg.authoring.site.building import Site, build_site

__all__ = ["Site", "build_site"]
