"""The frontier and the records, kept together so that one transaction can settle a URL."""

from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path

from spa_crawler.errors import UsageError
from spa_crawler.rules import RuleSet
from spa_crawler.store.database import Database
from spa_crawler.store.sqlite import SqliteDatabase


def default_place(rules: RuleSet) -> Path:
    """A folder under .spa-crawler/, another for each config file."""
    name = rules.name
    if rules.path is not None and rules.path.resolve() != Path(f"{name}.yaml").resolve():
        here = Path.cwd().resolve()
        path = rules.path.resolve()
        # Relative where it can be, so that the project's folder may move or be mounted elsewhere.
        known_as = path.relative_to(here) if path.is_relative_to(here) else path
        name += f"-{blake2b(known_as.as_posix().encode(), digest_size=4).hexdigest()}"
    return Path(".spa-crawler", name)


def connect(place: str | Path, *, crawling: bool, durable: bool = True) -> Database:
    """Only a connection for `crawling` creates the state, and takes a folder's lock.

    A folder that is not `durable` need not survive a power cut.
    """
    if str(place).startswith(("postgresql://", "postgres://")):
        if find_spec("psycopg") is None:
            raise UsageError('State in PostgreSQL needs the "postgres" extra. In a clone: pip install ".[postgres]"')
        from spa_crawler.store.postgres import PostgresDatabase

        return PostgresDatabase(str(place), crawling=crawling)
    if "://" in str(place):
        raise UsageError(f"--state takes a folder or a postgresql:// URL, not {str(place).partition('://')[0]}://.")
    return SqliteDatabase(Path(place), crawling=crawling, durable=durable)
