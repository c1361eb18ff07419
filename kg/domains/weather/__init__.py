"""Worded forecasts into numbers, guided by the weather ontology, and their verification against observations."""
