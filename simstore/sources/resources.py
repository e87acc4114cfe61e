"""The catalog of open resources that `Store.fetch` can download, with their URLs and licences."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True, kw_only=True)
class Resource:
    """A downloadable data set. `download.list_resources` publishes some of these fields as columns."""

    name: str  # Also the default source name.
    kind: str  # A key of `SOURCE_KINDS`.
    language: str  # ISO 639-1 code.
    title: str
    credit: str
    licence: str
    home: str  # URL of the publisher's page.
    base_url: str  # URL of the directory that contains `file_names`.
    file_names: tuple[str, ...]
    # SHA-256 by file name, for files of a numbered release. The other files may change in place.
    checksums: Mapping[str, str] = field(default_factory=dict)
    # Keywords for the ingest function. An explicit `format` makes it reject an HTML page served as a file.
    ingest_options: Mapping[str, object] = field(default_factory=dict)

    @property
    def is_non_commercial(self) -> bool:
        return "-NC" in self.licence


_GITHUB_RAW_URL = "https://raw.githubusercontent.com"

_WNJA = Resource(
    name="wnja",
    kind="dictionary",
    language="ja",
    title="Japanese WordNet 1.1, definitions",
    credit="NICT, Francis Bond and Takayuki Kuribayashi, after Princeton's WordNet 3.0",
    licence="BSD-like",
    home="https://bond-lab.github.io/wnja/",
    base_url="https://github.com/bond-lab/wnja/releases/download/v1.1",
    file_names=("wnjpn-ok.tab.gz", "wnjpn-def.tab.gz"),
    checksums={"wnjpn-ok.tab.gz": "770a3779425b8565d52db9900b49f2ded6526f71b3b996b8f78fb58b5cf52459"},
    ingest_options={"format": "omw"},
)
_OEWN = Resource(
    name="oewn",
    kind="dictionary",
    language="en",
    title="Open English WordNet 2025+, definitions",
    credit="the Open English WordNet community, after Princeton's WordNet",
    licence="CC BY 4.0",
    home="https://en-word.net/",
    base_url="https://github.com/globalwordnet/english-wordnet/releases/download/2025-edition",
    file_names=("english-wordnet-2025-plus.xml.gz",),  # The file without `-plus` has no proper nouns.
    checksums={
        "english-wordnet-2025-plus.xml.gz": "31f4af16c54b532fd5484d4cc33aee588a31bb5b70683ae8197842fde5b586bc"
    },
    ingest_options={"format": "lmf"},
)

RESOURCES = {
    resource.name: resource
    for resource in (
        _WNJA,
        replace(
            _WNJA,
            name="wnja_thesaurus",
            kind="thesaurus",
            title="Japanese WordNet 1.1, links",
            file_names=("jpn_wn_lmf.xml.gz",),
            checksums={
                "jpn_wn_lmf.xml.gz": "1ed18d08f6f311ebd05c15344b2ebb4ece6752cccfcfe6f9ecffafd7aa207aa0"
            },
            ingest_options={"format": "lmf"},
        ),
        Resource(
            name="jawiktionary",
            kind="dictionary",
            language="ja",
            title="Japanese Wiktionary",
            credit="Wiktionary's contributors, extracted by Wiktextract (Tatu Ylonen)",
            licence="CC BY-SA 4.0",
            home="https://kaikki.org/jawiktionary/",
            base_url="https://kaikki.org/jawiktionary",
            file_names=("raw-wiktextract-data.jsonl.gz",),
            ingest_options={"format": "kaikki", "language": "ja"},
        ),
        Resource(
            name="wlsp",
            kind="thesaurus",
            language="ja",
            title="分類語彙表増補改訂版データベース",
            credit="国立国語研究所",
            licence="CC BY-NC-SA 3.0",
            home="https://github.com/masayu-a/WLSP",
            base_url=f"{_GITHUB_RAW_URL}/masayu-a/WLSP/master",
            file_names=("bunruidb.txt",),
            ingest_options={"format": "bunrui"},
        ),
        Resource(
            name="sudachi",
            kind="thesaurus",
            language="ja",
            title="Sudachi synonym dictionary",
            credit="Works Applications Co., Ltd.",
            licence="Apache 2.0",
            home="https://github.com/WorksApplications/SudachiDict",
            base_url=f"{_GITHUB_RAW_URL}/WorksApplications/SudachiDict/develop/src/main/text",
            file_names=("synonyms.txt",),
            ingest_options={"format": "sudachi"},
        ),
        Resource(
            name="ja_gsd",
            kind="corpus",
            language="ja",
            title="UD Japanese GSD treebank",
            credit="Mai Omura, Yusuke Miyao, Hiroshi Kanayama, Hiroshi Matsuda and others",
            licence="CC BY-SA 4.0",
            home="https://github.com/UniversalDependencies/UD_Japanese-GSD",
            base_url=f"{_GITHUB_RAW_URL}/UniversalDependencies/UD_Japanese-GSD/master",
            file_names=tuple(f"ja_gsd-ud-{split}.conllu" for split in ("train", "dev", "test")),
            ingest_options={"format": "conllu", "relation": ("window:5", "dependency", "case")},
        ),
        *(
            Resource(
                name=f"jwsd_{pos}",
                kind="gold",
                language="ja",
                title=f"Japanese Word Similarity Dataset, {pos}s",
                credit="Yuya Sakaizawa and Mamoru Komachi",
                licence="CC BY-SA 3.0",
                home="https://github.com/tmu-nlp/JapaneseWordSimilarityDataset",
                base_url=f"{_GITHUB_RAW_URL}/tmu-nlp/JapaneseWordSimilarityDataset/HEAD",
                file_names=(f"score_{pos}.csv",),
                ingest_options={"format": "pairs"},
            )
            for pos in ("noun", "verb")
        ),
        _OEWN,
        replace(_OEWN, name="oewn_thesaurus", kind="thesaurus", title="Open English WordNet 2025+, links"),
        Resource(
            name="en_ewt",
            kind="corpus",
            language="en",
            title="UD English Web Treebank",
            credit="Natalia Silveira, Timothy Dozat, Christopher Manning, Sebastian Schuster and others",
            licence="CC BY-SA 4.0 (annotations)",
            home="https://github.com/UniversalDependencies/UD_English-EWT",
            base_url=f"{_GITHUB_RAW_URL}/UniversalDependencies/UD_English-EWT/master",
            file_names=tuple(f"en_ewt-ud-{split}.conllu" for split in ("train", "dev", "test")),
            ingest_options={"format": "conllu", "relation": ("window:5", "dependency", "case")},
        ),
    )
}
