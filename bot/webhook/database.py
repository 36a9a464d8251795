"""The bot's own tables, beside DBOS's: acceptances, PRs that await a baseline, rate limits, and live replicas."""

from time import time
from typing import Any, Final

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from bot.checks.commands.acceptance import Acceptance
from bot.errors import InputError
from bot.formats.base import ACTIONS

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
_holds = sa.Table(
    "paretobot_holds",
    _metadata,
    sa.Column("installation", sa.BigInteger, primary_key=True),
    sa.Column("seconds", sa.Double, primary_key=True),  # In the key, so that a short wait never replaces a long one.
    sa.Column("at", sa.Double, nullable=False),
)
_replicas = sa.Table(
    "paretobot_replicas",
    _metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
)


def _tune_sqlite(connection: Any, record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "busy_timeout=30000"):
        connection.execute(f"PRAGMA {pragma}")
    connection.isolation_level = "IMMEDIATE"


def _engine(text: str) -> sa.Engine:
    url = sa.make_url(text)
    if url.drivername.startswith("postgres"):
        if "connect_timeout" not in url.query:  # GitHub waits only 10 s for an answer.
            url = url.update_query_dict({"connect_timeout": "5"})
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

    def execute(self, statement: sa.Executable) -> list[Any]:
        """Run one statement in its own transaction, and return its rows."""
        with self.engine.begin() as connection:
            result = connection.execute(statement)
            return list(result) if result.returns_rows else []

    def _now(self) -> Any:
        """Replicas share the database's clock, as theirs may differ."""
        return sa.extract("epoch", sa.func.now()) if self.is_shared else time()

    def upsert(self, table: sa.Table, **values: object) -> None:
        """Write a row with the present time, in place of any row that has the same key."""
        values["at"] = self._now()
        insert = (postgresql if self.is_shared else sqlite).insert(table).values(values)
        self.execute(insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values))

    def ping(self) -> None:
        self.execute(sa.select(1))

    def start_waiting(self, repo: str, number: int, branch: str) -> None:
        self.upsert(_waiting, repo=repo, number=number, branch=branch)

    def stop_waiting(self, repo: str, number: int) -> None:
        self.execute(_waiting.delete().filter_by(repo=repo, number=number))

    def waiting(self, repo: str) -> dict[int, str]:
        """Return the base branch of each PR that awaits a baseline, by the PR's number."""
        return {row.number: row.branch for row in self.execute(sa.select(_waiting).filter_by(repo=repo))}

    def hold(self, installation: int, seconds: float) -> None:
        """Record that GitHub wants nothing from the installation for this long."""
        self.upsert(_holds, installation=installation, seconds=seconds)

    def seconds_held(self, installation: int) -> float:
        """Return how much longer the installation must wait, which is 0 if it need not."""
        seconds_left = sa.func.max(_holds.c.at + _holds.c.seconds - self._now())
        (longest,) = self.execute(sa.select(seconds_left).where(_holds.c.installation == installation))[0]
        return max(0.0, float(longest or 0))

    def beat(self, replica: str) -> None:
        self.upsert(_replicas, id=replica)

    def retire(self, replica: str) -> None:
        self.execute(_replicas.delete().filter_by(id=replica))

    def live_replicas(self, within_seconds: float) -> set[str]:
        query = sa.select(_replicas.c.id).where(_replicas.c.at > self._now() - within_seconds)
        return {replica for (replica,) in self.execute(query)}

    def prune(self) -> None:
        for table in _metadata.tables.values():
            self.execute(table.delete().where(table.c.at < self._now() - _KEPT_SECONDS))


def _read_covers(stored: Any) -> Any:
    """Format version 1 stored a list of `agent:fault` strings, where later ones store each agent's faults.

    The score could not fail a check then, so whoever accepted an action's loss accepted its cost to the score too.
    """
    if isinstance(stored, dict):
        return stored
    covers: dict[str, list[str]] = {}
    for entry in stored:
        slug, _, fault = entry.rpartition(":")
        covers.setdefault(slug, []).append(fault)
    for faults in covers.values():
        if any(fault in ACTIONS for fault in faults):
            faults.append("score")
    return covers


class StoredAcceptances:
    """One repository's acceptances, in the bot's database."""

    def __init__(self, database: Database, repo: str) -> None:
        self._database = database
        self._repo = repo

    def find(self, number: int, head_sha: str) -> Acceptance | None:
        query = sa.select(_acceptances).filter_by(repo=self._repo, number=number, head_sha=head_sha)
        rows = self._database.execute(query.order_by(_acceptances.c.comment_id.desc()))
        if not rows:
            return None
        return Acceptance(rows[0].login, rows[0].reason, _read_covers(rows[0].covers))

    def has_recorded(self, number: int, comment_id: int) -> bool:
        query = sa.select(_acceptances).filter_by(repo=self._repo, number=number, comment_id=comment_id)
        return bool(self._database.execute(query))

    def record(self, number: int, head_sha: str, comment_id: int, acceptance: Acceptance) -> None:
        self._database.upsert(
            _acceptances,
            repo=self._repo,
            number=number,
            head_sha=head_sha,
            comment_id=comment_id,
            login=acceptance.login,
            reason=acceptance.reason,
            covers=acceptance.covers,
        )
