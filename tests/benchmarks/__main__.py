"""Usage: python -m tests.benchmarks DATA [TOPIC ...]. Prints the tables of docs/benchmarks.md."""

import argparse
import compileall
import tempfile
from importlib import import_module
from importlib.resources import files
from pathlib import Path

from tests.benchmarks.harness import TABLE_HEADER, Bench

all_topics = sorted(file.stem.removeprefix("bench_") for file in Path(__file__).parent.glob("bench_*.py"))
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the directory with dictionaries/, corpora/, thesauri/ and gold/")
parser.add_argument("topics", nargs="*", choices=all_topics, help="the topics to run; all by default")
parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"), help="a WordNet database")
parser.add_argument("--work", type=Path, help="a directory in which to keep the stores for later runs")
arguments = parser.parse_args()

compileall.compile_dir(files("simstore"), quiet=1)  # An installed package has compiled bytecode.
with tempfile.TemporaryDirectory() as temporary_directory:
    work_directory = arguments.work or Path(temporary_directory)
    work_directory.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.data.absolute(), arguments.wordnet, work_directory.absolute())
    for topic in arguments.topics or all_topics:
        print(f"\n### {topic}\n\n{TABLE_HEADER}")
        import_module(f"tests.benchmarks.bench_{topic}").run_benchmarks(bench)
