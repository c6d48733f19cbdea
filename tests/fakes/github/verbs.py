"""What makes a method one act on GitHub."""

from functools import wraps


def verb(method):
    """No request sees the act half done, and its webhooks leave once it is whole."""

    @wraps(method)
    def act(self, *arguments, **options):
        with self.github.acting():
            return method(self, *arguments, **options)

    return act
