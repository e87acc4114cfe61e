"""Model-written thesauri that are small enough to score by hand."""

from tests.support.file_variants import write_file

#         /
#    動物        植物
#  哺乳類  鳥     花
# 猫科 犬科
ANIMAL_PATHS = """word,path,count
猫,動物/哺乳類/猫科,
虎,動物/哺乳類/猫科,
犬,動物/哺乳類/犬科,
雀,動物/鳥,
桜,植物/花,
さくら,植物/花,
さくら,動物/哺乳類/犬科,
たま,動物/哺乳類/猫科,3
たま,動物/鳥,1
たま,植物/花,0
"""


def ingest_animals(store, directory):
    """Ingest `ANIMAL_PATHS` as the thesaurus `t`, and a corpus of some of its words as `news`."""
    store.ingest_thesaurus(write_file(directory, "t.csv", ANIMAL_PATHS))
    corpus_file = write_file(directory, "news.txt", "猫 猫 猫 猫 虎 犬 犬 桜 石\n")
    store.ingest_corpus(corpus_file, tokenizer="whitespace", min_count=1)
    return store


def ingest_links(store, directory, links):
    """Ingest the thesaurus `t` from space-separated `links`, in which `a>b` makes a the parent of b."""
    pairs = (link.split(">") for link in links.split())
    text = "".join(f"{child}\t{parent}\n" for parent, child in pairs)
    return store.ingest_thesaurus(write_file(directory, "t.tsv", text))
