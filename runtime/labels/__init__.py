"""One label type, and one module for each format."""
