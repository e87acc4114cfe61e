"""Times every command on the demo store as a subprocess, with a warm numba cache."""

import contextlib
import shlex
import shutil
import tempfile
from importlib.resources import files
from pathlib import Path

from tests.benchmarks.harness import SIMSTORE

INPUT_FILES = {
    "words.txt": "猫\n犬\n馬\n電車\nバス\n地震\n台風\n",
    "labels.csv": "word,label\n犬,動物\n馬,動物\nバス,乗り物\n",
    "pairs.csv": "word1,word2\n猫,犬\n地震,辞書\n",
    "vectors.txt": "3 2\n猫 1 0\n犬 0.9 0.1\nバス 0 1\n",
}
COMMANDS = """\
--help
fetch
info
measures
check
default corpus_cosine
neighbors 猫
neighbors 悲しかった
similarity 地震 辞書
similarity --pairs pairs.csv
explain 猫 犬
explain 猫 犬 --model thesaurus_wu_palmer
explain 猫 犬 --model combined
compare 猫
compare 地震 辞書
sql "from nearest('猫')"
expand 地震の被害
match 猫に餌をやる --examples corpus.txt
cluster --words words.txt --clusters 3
cluster
classify 猫 電車 --labels labels.csv
export dictionary_recall --format solr
tokenize corpus.txt
ingest dictionary dictionary.tsv --name new
ingest corpus corpus.txt --name new
ingest thesaurus thesaurus.tsv --name new
ingest vectors vectors.txt --name new
ingest gold gold.tsv --name new
solve dictionary --name new
solve corpus --name new --set relation=case
solve thesaurus --name new
blend dictionary_recall corpus_cosine --name new
refresh
drop combined
evaluate gold
evaluate gold --report report.html
sweep dictionary --set a=0.5,0.9 --gold gold
demo --store new""".splitlines()


def run_on_store_copy(bench, demo, command):
    """Run `command` in a temporary directory that contains a copy of the demo store and the input files."""
    with tempfile.TemporaryDirectory(dir=bench.work_directory) as directory, contextlib.chdir(directory):
        shutil.copytree(demo.path, "store")
        shutil.copytree(files("simstore") / "data", ".", dirs_exist_ok=True)
        for name, text in INPUT_FILES.items():
            Path(name).write_text(text, "utf-8")
        return bench.run_process([SIMSTORE, *shlex.split(command)], SIMSTORE="store")


def run_benchmarks(bench):
    demo = bench.open_store("demo")
    with tempfile.TemporaryDirectory(dir=bench.work_directory) as cache_directory:
        demo_command = [SIMSTORE, "demo", "--replace", "--store", demo.path]
        bench.report_result(
            "`demo`, with numba's cache empty",
            bench.run_process(demo_command, NUMBA_CACHE_DIR=cache_directory).seconds,
        )
    for command in COMMANDS:
        seconds = bench.measure_median(
            lambda command=command: run_on_store_copy(bench, demo, command), runs=3
        )
        bench.report_result(f"`{command}`", seconds, under=1)
