"""Rate budgets that all the workers of a database draw on together."""

from collections.abc import Mapping

from spa_crawler.store.database import Database, transaction


class SharedLedger:
    def __init__(self, database: Database) -> None:
        self.database = database

    @transaction
    def take(self, spacings: Mapping[str, float]) -> tuple[float, float]:
        """Use a turn of every budget, or of none. Gives the seconds until a turn, and until any pause ends."""
        names = sorted(spacings)  # One order of locks for all workers.
        paced = [name for name in names if spacings[name]]
        self.database.execute_many("INSERT INTO budgets VALUES (?, 0, 0) ON CONFLICT DO NOTHING", zip(paced))
        rows = self.database.execute(
            f"SELECT next_at, paused_until FROM budgets WHERE name IN ({', '.join('?' * len(names))}) ORDER BY name "
            f"{self.database.for_update if paced else ''}",
            *names,
        )
        now = self.database.now()
        turn, pause = (max([0.0, *(row[column] - now for row in rows)]) for column in (0, 1))
        if not turn and not pause:
            taken = [(now + spacings[name], name) for name in paced]
            self.database.execute_many("UPDATE budgets SET next_at = ? WHERE name = ?", taken)
        return turn, pause

    @transaction
    def pause(self, name: str, seconds: float) -> None:
        self.database.execute(
            "INSERT INTO budgets VALUES (?, 0, ?) ON CONFLICT (name) DO UPDATE "
            "SET paused_until = excluded.paused_until WHERE excluded.paused_until > budgets.paused_until",
            *(name, self.database.now() + seconds),
        )
