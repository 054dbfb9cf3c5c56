"""Putting an agent's acts on record, through the routes that a hook calls."""

from minutebook.model import routes


class ActingAgent:
    def __init__(self, node, book_name, name):
        self._open = lambda: node.connect(book_name, name)

    def read(self, *paths):
        """Is shown what governs the files."""
        self._post(routes.CATCH_UP, paths=paths, reading=True)

    def edit(self, *paths):
        self._post(routes.REPORT_ACT, paths=paths)

    def commit(self, commit, *paths):
        self._post(routes.REPORT_ACT, paths=paths, commit=commit)

    def intend(self, *paths):
        return self._post(routes.INTEND, paths=paths, writes=True)

    def breach(self, entry, path, going_on=False):
        breach = {"entry": entry, "forbid": 0, "path": path, "line": "0123abcd"}
        return self._post(routes.REPORT_BREACHES, breaches=[breach], going_on=going_on)

    def override(self, entry, path):
        self.breach(entry, path, going_on=True)

    def _post(self, route, **fields):
        with self._open() as book:
            return book._transport.call(route, route.parse({"session": "one", **fields}))
