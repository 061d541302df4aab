"""Lets root run Postgres, which refuses to run as root, without opening up any folder.

The server runs as `nobody` and keeps one capability, with which it can pass through root's
private folders to its binaries and its data. Other processes of `nobody` still cannot.
"""

import os
import pwd
import shutil
import subprocess
from functools import cache
from pathlib import Path

from bot.errors import SetupError

ACCOUNT = "nobody"
# The weaker one first. Containers usually grant only the second.
CAPABILITIES = ("dac_read_search", "dac_override")


@cache
def command_prefix() -> tuple[str, ...]:
    """What to put before a Postgres command. Nothing, unless this process is root."""
    if os.geteuid() != 0:
        return ()
    if setpriv := shutil.which("setpriv"):
        for capability in CAPABILITIES:
            prefix = (
                setpriv,
                f"--reuid={ACCOUNT}",
                f"--regid={pwd.getpwnam(ACCOUNT).pw_gid}",
                "--clear-groups",
                f"--inh-caps=-all,+{capability}",
                f"--ambient-caps=+{capability}",
                "--securebits=+no_setuid_fixup",  # or access(2) would ignore the capability
                "--no-new-privs",
            )
            # setpriv may pass over a capability that it cannot grant, so ask what is left.
            probe = subprocess.run([*prefix, setpriv, "--dump"], capture_output=True, text=True)
            if f"Ambient capabilities: {capability}" in probe.stdout:
                return prefix
    raise SetupError(
        "The embedded database cannot run as root here, as setpriv is missing or may not drop "
        "privileges: run Pulley as an ordinary user, or set PULLEY_DATABASE_URL."
    )


def hand_over(folder: Path) -> None:
    """Gives a new folder to the account that the server runs as."""
    if command_prefix():
        account = pwd.getpwnam(ACCOUNT)
        os.chown(folder, account.pw_uid, account.pw_gid)
