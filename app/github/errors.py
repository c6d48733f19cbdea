"""The ways in which a call to GitHub fails. A plain outage is `app.core.errors.Unavailable`."""

from datetime import datetime

from app.core.errors import NotFound, Unavailable


class RateLimited(Unavailable):
    def __init__(self, until: datetime, *, guessed: bool = False) -> None:
        super().__init__(
            f"GitHub's rate limit is used up. Upheld reads on by itself at {until:%Y-%m-%d %H:%M:%S} UTC."
        )
        self.until = until
        self.guessed = guessed
        """GitHub did not say how long to wait."""


class NoAccess(NotFound):
    """GitHub answers, but hides the thing or has none. Only a person can change that."""

    def __init__(self, message: str, answer: int | None = None) -> None:
        super().__init__(message)
        self.answer = answer
        """The status of the call that was asked for; None if Upheld got no token to make it."""


class InstallationGone(NoAccess):
    def __init__(self, installation_id: int) -> None:
        super().__init__(
            f"The GitHub App has no installation {installation_id}: it was uninstalled, or the id is wrong. "
            "Install the App on the account that owns the repository."
        )


class InstallationSuspended(NoAccess):
    def __init__(self, installation_id: int) -> None:
        super().__init__(
            f"Installation {installation_id} of the GitHub App is suspended. "
            "An owner of the account can unsuspend it in GitHub's settings, under GitHub Apps."
        )
