"""Exploration: the label index, the link graph, and search, themes, activation, paths and profiles on them."""
