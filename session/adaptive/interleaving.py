"""A session's tracks, and whose turn it is."""

from collections.abc import Hashable, Sequence

from belieflab.records.random_stream import RandomStream
from belieflab.session.adaptive.rule import AdaptiveRule, AdaptiveTrack


class InterleavedTracks:
    """Each group of trials has a track for each of its rules. They come in shuffled rounds."""

    def __init__(self) -> None:
        self._tracks: dict[Hashable, list[AdaptiveTrack]] = {}
        self._due: dict[Hashable, list[int]] = {}

    def next_of(
        self, group: Hashable, rules: Sequence[AdaptiveRule], random: RandomStream
    ) -> tuple[int, AdaptiveTrack]:
        """Return the track whose turn it is, and the place of its rule."""
        key = (group, tuple(rules))
        if key not in self._tracks:
            self._tracks[key] = [rule.begin() for rule in rules]
        if not self._due.get(key):
            self._due[key] = random.shuffled(range(len(rules)))
        index = self._due[key].pop()
        return index, self._tracks[key][index]
