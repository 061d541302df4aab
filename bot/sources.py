"""The forge that the settings name."""

from bot.settings import SAMPLE_DIR, Settings
from tools.forges import Forge
from tools.forges.github import AppCredentials, GitHubForge
from tools.forges.snapshot import SnapshotForge


def open_forge(settings: Settings) -> Forge:
    if not settings.repos:
        return SnapshotForge.load(settings.snapshot or SAMPLE_DIR / "queue.json")
    app = None
    if settings.github_app_id and settings.github_app_private_key:
        app = AppCredentials(
            settings.github_app_id,
            settings.github_app_private_key,
            settings.github_app_installation_id,
        )
    return GitHubForge(
        settings.repos, api_url=settings.github_api_url, token=settings.github_token, app=app
    )
