"""One module for each language whose tests can be read."""
