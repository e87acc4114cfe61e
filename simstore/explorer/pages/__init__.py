"""The explorer's pages and, under /part/, the slow fragments that they load lazily.

Each module has one `blueprint`, which app.py lists in `PAGE_MODULES`.
"""
