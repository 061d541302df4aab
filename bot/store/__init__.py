"""Everything that Pulley keeps, in one Postgres database."""

from bot.store.store import Store, open_store

__all__ = ["Store", "open_store"]
