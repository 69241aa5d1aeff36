"""An object's shape, from its views and their cameras."""
