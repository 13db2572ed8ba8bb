"""What a rule's earlier pages have shown, so that later ones need not wait to find it out again."""

from collections import Counter
from collections.abc import Iterable

_STRIKES = 2
_WATCHED_PAGES = 3
_FEED_SAMPLES = 4
_MOST_NAMES = 500
_SAMPLE_EVERY = 100
_FIRST_SAMPLE = 20


class Habits:
    def __init__(self) -> None:
        self.feeds: set[str] = set()  # Endpoints whose replies were found in the records.
        self.scripts: set[str] = set()  # Those that have been seen to load.
        self.harmless: set[str] = set()  # Unanswered on a page that had every value.
        self._pages = 0
        self._strikes: Counter[str] = Counter()
        self._answered: set[str] = set()
        self._feed_samples: Counter[str] = Counter()
        self._watched = 0
        self._live_data_matters = False

    def next_is_sample(self) -> bool:
        """Counts a page. On a sample, nothing that was learnt is relied on."""
        self._pages += 1
        return self._pages % _SAMPLE_EVERY == _FIRST_SAMPLE

    def unanswering(self) -> list[str]:
        """Long polls and silent sockets: never seen to answer, and waited for in vain more than once."""
        return [name for name, count in self._strikes.items() if count >= _STRIKES and name not in self._answered]

    def waited_in_vain(self, names: Iterable[str]) -> None:
        if len(self._strikes) < _MOST_NAMES:
            self._strikes.update(set(names))

    def answered(self, names: Iterable[str]) -> None:
        self._answered.update(name for name in names if len(self._answered) < _MOST_NAMES or name in self._strikes)

    def loaded(self, script: str) -> None:
        if len(self.scripts) < _MOST_NAMES:
            self.scripts.add(script)

    @property
    def must_watch(self) -> bool:
        """Whether polls and channels are worth real time on a page that looks complete."""
        return self._live_data_matters or self._watched < _WATCHED_PAGES

    def watched(self, changed: bool) -> None:
        self._watched += 1
        self._live_data_matters |= changed

    def wants_sample(self, endpoint: str, gaps: bool) -> bool:
        """Whether to look for this endpoint's reply in the records. A page with gaps is weaker evidence against it."""
        samples = self._feed_samples
        if endpoint in self.feeds or samples[endpoint] >= 4 * _FEED_SAMPLES:
            return False
        if endpoint not in samples and len(samples) >= _MOST_NAMES:
            return False
        samples[endpoint] += 1 if gaps else 4
        return True
