"""The forge logins that people have claimed as theirs."""

from dataclasses import dataclass

from bot.store.connections import Pool


@dataclass(frozen=True)
class People:
    pool: Pool

    async def login(self, user: str) -> str | None:
        async with self.pool.connection() as connection:
            found = await connection.execute("SELECT login FROM people WHERE user_id = %s", [user])
            row = await found.fetchone()
        return row["login"] if row else None

    async def remember(self, user: str, login: str) -> None:
        async with self.pool.connection() as connection:
            await connection.execute(
                "INSERT INTO people (user_id, login) VALUES (%s, %s)"
                " ON CONFLICT (user_id) DO UPDATE SET login = excluded.login",
                [user, login],
            )
