"""The bot's own tables, beside DBOS's in one database: acceptances, PRs that await a baseline, and live replicas."""

from time import time
from typing import Any, Final

import sqlalchemy as sa
from msgspec import Struct
from sqlalchemy.dialects import postgresql, sqlite

from bot.errors import InputError

_KEPT_SECONDS: Final = 400 * 24 * 3600
_SCHEMA_LOCK: Final = 0x70617265746F

_metadata = sa.MetaData()
_acceptances = sa.Table(
    "paretobot_acceptances",
    _metadata,
    sa.Column("repo", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("head_sha", sa.Text, primary_key=True),
    sa.Column("comment_id", sa.BigInteger, primary_key=True),
    sa.Column("login", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("covers", sa.JSON, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
)
_waiting = sa.Table(
    "paretobot_waiting",
    _metadata,
    sa.Column("repo", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("branch", sa.Text, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
)
_replicas = sa.Table(
    "paretobot_replicas",
    _metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
)


class Acceptance(Struct):
    """`covers` holds `agent:fault` for each loss that was accepted."""

    login: str
    reason: str
    covers: list[str]


def _tune_sqlite(connection: Any, record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "busy_timeout=30000"):
        connection.execute(f"PRAGMA {pragma}")
    connection.isolation_level = "IMMEDIATE"


def _engine(text: str) -> sa.Engine:
    url = sa.make_url(text)
    if url.drivername.startswith("postgres"):
        return sa.create_engine(url.set(drivername="postgresql+psycopg"), pool_size=20, pool_pre_ping=True)
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise sa.exc.ArgumentError("it is neither a SQLite file nor PostgreSQL")
    # SQLite has one writer. Queueing for one connection is fair and prompt, where its busy handler sleeps.
    engine = sa.create_engine(url, pool_size=1, max_overflow=0)
    sa.event.listen(engine, "connect", _tune_sqlite)
    return engine


class Database:
    def __init__(self, url: str) -> None:
        try:
            self.engine = _engine(url)
            self.is_shared = self.engine.name == "postgresql"
            with self.engine.begin() as connection:
                if self.is_shared:  # Replicas may start together.
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
                _metadata.create_all(connection)
        except (sa.exc.SQLAlchemyError, ValueError) as error:
            raise InputError(
                f"PARETOBOT_DATABASE_URL cannot be used: {getattr(error, 'orig', error)}. "
                "Write sqlite:///PATH, or postgresql://USER:PASSWORD@HOST/DATABASE for a database that exists."
            ) from None

    def _execute(self, statement: sa.Executable) -> list[Any]:
        with self.engine.begin() as connection:
            result = connection.execute(statement)
            return list(result) if result.returns_rows else []

    def _now(self) -> Any:
        """Replicas share the database's clock, as theirs may differ."""
        return sa.extract("epoch", sa.func.now()) if self.is_shared else time()

    def _put(self, table: sa.Table, **values: object) -> None:
        values["at"] = self._now()
        insert = (postgresql if self.is_shared else sqlite).insert(table).values(values)
        self._execute(insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values))

    def ping(self) -> None:
        self._execute(sa.select(1))

    def accept(self, repo: str, number: int, head_sha: str, comment_id: int, acceptance: Acceptance) -> None:
        said = {"login": acceptance.login, "reason": acceptance.reason, "covers": acceptance.covers}
        self._put(_acceptances, repo=repo, number=number, head_sha=head_sha, comment_id=comment_id, **said)

    def acceptance(self, repo: str, number: int, head_sha: str) -> Acceptance | None:
        column = _acceptances.c
        query = sa.select(column.login, column.reason, column.covers).order_by(column.comment_id.desc())
        rows = self._execute(query.filter_by(repo=repo, number=number, head_sha=head_sha))
        return Acceptance(*rows[0]) if rows else None

    def has_accepted(self, repo: str, comment_id: int) -> bool:
        return bool(self._execute(sa.select(_acceptances.c.number).filter_by(repo=repo, comment_id=comment_id)))

    def start_waiting(self, repo: str, number: int, branch: str) -> None:
        self._put(_waiting, repo=repo, number=number, branch=branch)

    def stop_waiting(self, repo: str, number: int) -> None:
        self._execute(_waiting.delete().filter_by(repo=repo, number=number))

    def waiting(self, repo: str, branch: str) -> list[int]:
        return [number for (number,) in self._execute(sa.select(_waiting.c.number).filter_by(repo=repo, branch=branch))]

    def beat(self, replica: str) -> None:
        self._put(_replicas, id=replica)

    def retire(self, replica: str) -> None:
        self._execute(_replicas.delete().filter_by(id=replica))

    def live_replicas(self, within_seconds: float) -> set[str]:
        query = sa.select(_replicas.c.id).where(_replicas.c.at > self._now() - within_seconds)
        return {replica for (replica,) in self._execute(query)}

    def prune(self) -> None:
        for table in _metadata.tables.values():
            self._execute(table.delete().where(table.c.at < self._now() - _KEPT_SECONDS))
