"""Datasets on disk, made in chunks that can be resumed, extended and shared out."""
