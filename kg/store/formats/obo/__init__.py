"""The OBO flat file format, through the OBO 1.4 mapping to OWL."""
