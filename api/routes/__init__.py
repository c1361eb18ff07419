"""The routes, a module for each area. Each has a `router`, which the application finds by itself."""
