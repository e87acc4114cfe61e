"""The interfaces through which a write reaches the measures, which this package must not import.

`simstore.measures.base` implements and documents the members of `SqlFamily` and `CatalogMeasure`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Protocol

from simstore.storage.records import Model


class SqlFamily(Protocol):
    """The part of a measure family that generates its branches of the SQL macros."""

    name: ClassVar[str]
    open_vocabulary: ClassVar[bool]
    one_branch_per_model: ClassVar[bool]

    def list_parts(self, model: Model) -> Sequence[str]: ...

    def render_pair_sql(self, models: Sequence[Model]) -> str: ...

    def render_contexts_sql(self, models: Sequence[Model]) -> str | None: ...

    def render_shared_contexts_sql(self, models: Sequence[Model]) -> str | None: ...


class CatalogMeasure(Protocol):
    """The part of a measure that the `measures` view shows."""

    @property
    def name(self) -> str: ...

    @property
    def family(self) -> SqlFamily: ...

    @property
    def kinds(self) -> Sequence[str]: ...

    @property
    def formula(self) -> str: ...

    @property
    def citation(self) -> str: ...


class MeasureLoader(Protocol):
    def __call__(self) -> Sequence[CatalogMeasure]:
        """Import and return the built-in measures. Only a write that regenerates the macros calls it."""


class WriteTarget(Protocol):
    """The part of a `Database` that a transaction needs. `Database` itself opens one to migrate a store."""

    path: Path  # The store's directory.
    file: Path  # The database file.
    load_measures: MeasureLoader

    def exists(self) -> bool: ...

    def release_connection(self) -> None: ...
