"""OWL 2 in functional syntax and OWL/XML, through the W3C mapping to RDF graphs."""
