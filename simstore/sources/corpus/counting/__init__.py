"""Co-occurrence counting, as a map step and a reduce step.

Map: a worker turns blocks into token arrays (`token_arrays`), applies each relation (`relations`, `syntax`)
and returns `PartialCounts`, whose ids are local to the task (`partial_counts`).
Reduce: the main process maps those to global ids and spills them to disk (`accumulator`), then sorts and sums
them (`aggregation`).
"""
