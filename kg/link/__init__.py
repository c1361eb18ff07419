"""From mentions in text to the entities of a graph, and from one graph's resources to another's."""
