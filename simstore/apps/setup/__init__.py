"""`setup`: builds the models `similar` and `related` for one language from open resources.

`recipes` declares the parts of each blend, `sources` prepares their inputs, and `command` runs the builds.
`refit` regenerates the shipped weights.
"""

from typing import Literal

# A plain assignment, because `typing.get_args` and typer do not unwrap a `type` alias.
SetupLanguage = Literal["japanese", "english"]
