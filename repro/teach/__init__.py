"""The fast recipe: views in between the filmed ones, and weights fitted to them directly."""
