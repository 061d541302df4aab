"""GitHub and GitHub Enterprise as a forge. `docs/github.md` has the settings and limits."""

from tools.forges.github.auth import AppCredentials
from tools.forges.github.forge import GitHubForge

__all__ = ["AppCredentials", "GitHubForge"]
