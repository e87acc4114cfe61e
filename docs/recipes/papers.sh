#!/usr/bin/env bash
# Repeats Suzuki's and Lee's experiments in $SIMSTORE, which must be new. See docs/choosing.md.
# Usage: papers.sh DATA
set -euo pipefail
data=${1:?Pass the data directory.}

simstore ingest dictionary "$data/dictionaries/wnja-all.tsv.gz" --name glosses
simstore solve glosses --measure recall --measure kasahara --top 0
simstore solve glosses --measure cosine --name glosses_tfidf --set weight=tfidf --top 0
simstore solve glosses --measure cosine --name glosses_expanded --set expand=true --top 0
simstore ingest gold "$data/thesauri/sudachi-synonyms.txt.gz" --name synonyms
simstore evaluate synonyms --sample 10000 --model=glosses_{recall,kasahara,tfidf,expanded}

simstore ingest corpus "$data/corpora/kyoto-ja.txt.gz" --name kyoto --relation case --lexicon glosses
simstore solve kyoto --measure cosine --name kyoto_case --set relation=case --top 0
measures=(skew jaccard jensen_shannon l1 confusion l2)
for measure in "${measures[@]}"; do
    simstore solve kyoto --measure "$measure" --name "lee_$measure" --set relation=case --top 0
done
simstore solve kyoto --measure cosine --name lee_cosine --set relation=case --set weight=probability --top 0
simstore evaluate --pseudo-words kyoto "${measures[@]/#/--model=lee_}" --model=lee_cosine --model=kyoto_case
