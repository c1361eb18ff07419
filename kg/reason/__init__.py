"""Inference: one rule engine for RDFS, OWL 2 RL, OWL 2 EL and users' rules, with proofs, checks and patterns."""
