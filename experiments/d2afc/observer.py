"""A simulated person in D-2AFC, who chooses the ball that seems closer."""

from belieflab.experiments.d2afc.records import D2afcStimulus
from belieflab.experiments.size_shared.observer import SizeObserver
from belieflab.experiments.size_shared.records import Choice, Side
from belieflab.records.random_stream import RandomStream


class D2afcObserver(SizeObserver):
    def answer(
        self, stimulus: D2afcStimulus, rt_s: float, lapsed: bool, random: RandomStream
    ) -> Choice:
        guess: Side = random.choice(("left", "right"))
        if self.always or lapsed:
            return Choice(choice=self.always or guess, rt_s=rt_s)
        s = stimulus
        left_m = self.seen_at(s.left_object, s.left_size_m, s.left_distance_m, random)
        right_m = self.seen_at(s.right_object, s.right_size_m, s.right_distance_m, random)
        return Choice(choice="left" if left_m < right_m else "right", rt_s=rt_s)
