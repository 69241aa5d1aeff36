"""A project folder: the captures, models and datasets that `repro build` keeps."""
