"""Running an exported generator."""
