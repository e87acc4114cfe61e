"""Parsers for wordnet files. Both the dictionary readers and the thesaurus readers use their synsets."""
