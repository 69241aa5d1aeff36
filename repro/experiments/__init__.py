"""The experiments of both papers, built from the stages of the product."""
