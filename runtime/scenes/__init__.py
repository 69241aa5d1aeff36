"""A scene is planned, then laid out, then painted."""
