"""Similarity measures, and the pipeline that builds models from them.

`base` defines the contract. Each subpackage implements one family of measures, and lists them as `MEASURES`
in its module `builtin`, where `registry` discovers them. `solve` and `refresh` create the jobs that `build`
runs and publishes.
"""
