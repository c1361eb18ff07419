"""Processes that run one job at a time on a store, and can be stopped.

A job is a module-level function, called as `job(graph, *arguments)`. Its arguments and result cross a private pipe
as pickles. One that streams takes a binary file after the graph.
"""
