"""Finding what a requirement leaves unsaid, after Geierhos and Bäumer (NLDB 2016).

The code knows English grammar and nothing of messaging: verbs, roles, types and intervals come from the ontology.
"""
