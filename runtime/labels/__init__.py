"""One annotation type, and one module for each format, which reads and writes it."""
