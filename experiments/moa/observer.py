"""A simulated person who moves one ball until it seems as far away as the other."""

from pydantic import Field

from belieflab.experiments.moa.records import Adjusted, MoaStimulus
from belieflab.experiments.size_shared.observer import SizeObserver
from belieflab.records.random_stream import RandomStream

_ADJUSTING_S = 2.0


class MoaObserver(SizeObserver):
    range_m: tuple[float, float] = Field(exclude=True)

    def answer(
        self, stimulus: MoaStimulus, rt_s: float, lapsed: bool, random: RandomStream
    ) -> Adjusted:
        s = stimulus
        assert s.start_distance_m
        final_m = start_m = s.start_distance_m
        if not (lapsed or self.always):
            goal_m = self.seen_at(s.fixed_object, s.fixed_size_m, s.fixed_distance_m, random)
            beside_m = self.seen_at(s.moved_object, s.moved_size_m, s.fixed_distance_m, random)
            final_m = s.fixed_distance_m * goal_m / beside_m
            final_m = min(max(final_m, self.range_m[0]), self.range_m[1])
        path = ((0.0, start_m), (rt_s, start_m), (rt_s + _ADJUSTING_S, final_m))
        return Adjusted(final_distance_m=final_m, path=path, rt_s=rt_s)
