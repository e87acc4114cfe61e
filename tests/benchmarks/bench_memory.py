"""Time and peak memory under `--memory`, on thesauri of extreme shapes."""

WORD_COUNT = 50_000
MEMORY = "500MB"


def run_benchmarks(bench):
    store = bench.open_store("memory")
    shapes = {
        "category": ["word\tpath", *(f"w{index}\tall/one" for index in range(WORD_COUNT))],
        "star": ["child\tparent", *(f"w{index}\tone" for index in range(WORD_COUNT))],
    }
    for name, rows in shapes.items():
        path = bench.work_directory / f"{name}.tsv"
        path.write_text("\n".join(rows))
        bench.ensure_source(store, "thesaurus", name, path)
        for measure in ("network", "edr", "wu_palmer"):
            result = bench.run_command(store, "solve", name, "--measure", measure, "--memory", MEMORY)
            label = f"`{measure}`, {WORD_COUNT:,} words in one {name}, `--memory {MEMORY}`"
            bench.report_result(label, result.seconds, gigabytes=result.gigabytes, memory=0.5)
        result = bench.run_command(store, "cluster", "--model", f"{name}_wu_palmer")
        bench.report_result(f"`cluster` on the {name}", result.seconds, gigabytes=result.gigabytes)
