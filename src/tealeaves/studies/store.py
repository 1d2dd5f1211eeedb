"""The study file: one SQLite database with the tasks, their key and every answer."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import numpy as np

from tealeaves.arrays import Ints
from tealeaves.errors import InputError
from tealeaves.io import streams
from tealeaves.io.paths import PathLike, as_path
from tealeaves.io.writing import atomic_write
from tealeaves.options import Input
from tealeaves.studies.tasks import Task
from tealeaves.topics.lists import Topic

StudyInput = Annotated[PathLike, Input("The study file.")]

FORMAT = 1
LINK, CROWD, JUDGE = "link", "crowd", "judge"
UNREADABLE = -1

_APPLICATION = int.from_bytes(b"TEAs")
_SQLITE = b"SQLite format 3\0"
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE topics (
    id INTEGER PRIMARY KEY, model TEXT NOT NULL, run TEXT, label TEXT NOT NULL, words TEXT NOT NULL
);
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY, code TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL,
    options TEXT NOT NULL, scores TEXT NOT NULL, topic INTEGER REFERENCES topics,
    dealt INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE raters (
    id INTEGER PRIMARY KEY, source TEXT NOT NULL, name TEXT NOT NULL, token TEXT, code TEXT,
    settings TEXT, UNIQUE (source, name)
);
CREATE TABLE turns (
    rater INTEGER NOT NULL REFERENCES raters, position INTEGER NOT NULL, kind TEXT NOT NULL,
    task INTEGER REFERENCES tasks, shown TEXT, PRIMARY KEY (rater, position)
) WITHOUT ROWID;
CREATE TABLE answers (
    rater INTEGER NOT NULL REFERENCES raters, task INTEGER NOT NULL REFERENCES tasks,
    sample INTEGER NOT NULL, choice INTEGER, reply TEXT, PRIMARY KEY (rater, task, sample)
) WITHOUT ROWID;
"""


@dataclass(frozen=True)
class StudySettings:
    seed: int
    language: str
    per_rater: int
    checks: int


@dataclass(frozen=True)
class Answers:
    rater: Ints
    task: Ints
    sample: Ints
    choice: Ints
    """The option's position, or UNREADABLE."""


class Study:
    """An open study. Topics and tasks are numbered from 0, and never change."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path, self.database = path, database

    @cached_property
    def settings(self) -> StudySettings:
        rows = self.database.execute("SELECT name, value FROM settings")
        return StudySettings(**{name: json.loads(value) for name, value in rows})

    @cached_property
    def topics(self) -> list[Topic]:
        rows = self.database.execute("SELECT model, label, words, run FROM topics ORDER BY id")
        return [Topic(model, label, tuple(json.loads(w)), run) for model, label, w, run in rows]

    @cached_property
    def tasks(self) -> list[Task]:
        query = "SELECT kind, text, options, scores, topic, code FROM tasks ORDER BY id"
        return [
            Task(kind, text, json.loads(options), json.loads(scores), topic, code)
            for kind, text, options, scores, topic, code in self.database.execute(query)
        ]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All of it is on disk when the block ends, or none of it."""
        self.database.execute("BEGIN IMMEDIATE")
        with self.database:
            yield

    def rater(self, source: str, name: str) -> int:
        """The number of this rater, who is added if new."""
        key = source, name
        self.database.execute("INSERT OR IGNORE INTO raters (source, name) VALUES (?, ?)", key)
        found = self.database.execute("SELECT id FROM raters WHERE source = ? AND name = ?", key)
        return int(found.fetchone()[0])

    def record(
        self, rater: int, task: int, choice: int | None, sample: int = 0, reply: str | None = None
    ) -> bool:
        """False if there already is an answer, which then stands."""
        row = rater, task, sample, choice, reply
        insert = "INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, ?)"
        return bool(self.database.execute(insert, row).rowcount)

    def choice(self, rater: int, task: int) -> int:
        """The option that a person chose."""
        query = "SELECT choice FROM answers WHERE rater = ? AND task = ?"
        return int(self.database.execute(query, [rater, task]).fetchone()[0])

    def answers(self) -> Answers:
        # As one string a column: making a Python object of each value takes several times as long.
        columns = self.database.execute(
            "SELECT group_concat(rater << 32 | task), "
            "group_concat(sample << 8 | ifnull(choice + 1, 0)) FROM answers"
        ).fetchone()
        who, what = (np.fromstring(text or "", np.int64, sep=",") for text in columns)
        return Answers(who >> 32, who & 0xFFFFFFFF, what >> 8, (what & 0xFF) - 1)


def is_database(path: Path) -> bool:
    with streams.reading(path), path.open("rb") as stored:
        return stored.read(len(_SQLITE)) == _SQLITE


@contextmanager
def open_study(given: PathLike) -> Iterator[Study]:
    path = as_path(given)
    streams.check_content(path)
    foreign = InputError(path, "this is not a study", "Make one with `tealeaves study create`")
    if not is_database(path):
        raise foreign
    try:
        # With a rollback journal, unlike a write-ahead log, the one file holds every answer.
        database = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        with closing(database):
            if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
                raise foreign
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                cause = f"this study has format {version}, and this release reads up to {FORMAT}"
                raise InputError(path, cause, "Upgrade tealeaves")
            database.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")
            yield Study(path, database)
    except sqlite3.DatabaseError as error:
        remedy = "Check that it was copied whole, can be written, and has disk space"
        raise InputError(path, f"the study cannot be used ({error})", remedy) from error


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        cause = "this already exists, and may hold answers"
        raise InputError(path, cause, "Choose another name, or remove it yourself")


def write_study(
    path: Path, settings: StudySettings, topics: Sequence[Topic], tasks: Sequence[Task]
) -> None:
    def text(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    tables: dict[str, list[tuple[object, ...]]] = {
        "settings": [(name, text(value)) for name, value in asdict(settings).items()],
        "topics": [(n, t.model, t.run, t.label, text(t.words)) for n, t in enumerate(topics)],
        "tasks": [
            (n, t.code, t.kind, t.text, text(t.options), text(t.scores), t.topic, 0)
            for n, t in enumerate(tasks)
        ],
    }
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(_SCHEMA)
        for name, rows in tables.items():
            places = ", ".join("?" for _ in rows[0])
            database.executemany(f"INSERT INTO {name} VALUES ({places})", rows)
        database.commit()
        with atomic_write(path, private=True) as partial:  # SQLite's journal follows suit.
            partial.write_bytes(database.serialize())
            refuse_existing(path)
