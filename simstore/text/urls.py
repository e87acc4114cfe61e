"""URLs and e-mail addresses, whose parts are not words."""

import re

_PATH = r"[\w\-.~:/?#@!$&*+,;=%]*[\w/#=]"  # Excludes trailing punctuation, which belongs to the sentence.
# Each alternative starts only at the start of a run, so that the scan takes linear time.
_ADDRESS = re.compile(
    rf"""(?<![\w.+-])
    (?: [\w.+-]++ :// {_PATH}
      | www\. {_PATH}
      | (?:[\w-]++\.)++ (?:com|org|net|edu|gov|info|io|jp|uk|ly|co) / (?:{_PATH})?
      | [\w.+-]++ @ [\w-]++ (?:\.[\w-]++)++
    )""",
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)


def remove_addresses(text: str) -> str:
    """Replace each URL and e-mail address in the cleaned `text` with a space."""
    if ("." in text and ("/" in text or "@" in text or "www." in text)) or "://" in text:
        return _ADDRESS.sub(" ", text)
    return text
