"""`repro check`: a dataset beside real photos, before any time is spent on a detector."""
