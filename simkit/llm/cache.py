"""The SQLite cache of model results, which threads and processes share."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tenacity import retry, retry_if_exception_message, stop_after_delay, wait_random

from simkit.errors import ModelUnavailable
from simkit.settings import resolve, setting, user_cache

FORMAT = 1
LOCK_WAIT = 60


def cache_path() -> Path:
    """`SIMKIT_CACHE` may name the file or its folder."""
    place = resolve(setting("SIMKIT_CACHE") or user_cache())
    is_file = place.is_file() or (place.suffix in {".sqlite", ".sqlite3", ".db"})
    return place if is_file else place / "replies.sqlite"


def cache_key(*parts: object) -> bytes:
    """A key for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts).encode()).digest()


class Cache:
    """JSON values by key. A value is on disk when `put` returns, and stays as it is."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or cache_path()
        self._lock = threading.Lock()
        with self._guarded():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(self.path, timeout=LOCK_WAIT, check_same_thread=False)
            self._prepare()

    # SQLite does not wait for a lock when it changes the journal mode.
    @retry(
        retry=retry_if_exception_message(match=".*locked"),
        stop=stop_after_delay(LOCK_WAIT),
        wait=wait_random(0.01, 0.2),
        reraise=True,
    )
    def _prepare(self) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise sqlite3.DatabaseError(f"a newer simkit wrote it, in format {version}")
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, value TEXT)")
        if version == 0:
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            raise ModelUnavailable(
                f"{self.path}: the reply cache cannot be used ({error}). "
                "Move it aside, or set SIMKIT_CACHE to another place."
            ) from None

    def get(self, key: bytes) -> Any:
        """The stored value, or None."""
        with self._guarded():
            row = self._db.execute("SELECT value FROM replies WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, values: Mapping[bytes, object], overwrite: bool = False) -> None:
        """Stores the values in one transaction."""
        rows = [(key, json.dumps(value)) for key, value in values.items()]
        with self._guarded(), self._db:
            clash = "REPLACE" if overwrite else "IGNORE"
            self._db.executemany(f"INSERT OR {clash} INTO replies VALUES (?, ?)", rows)

    def close(self) -> None:
        with self._lock:
            self._db.close()
