"""A simulated person in S-2AFC, who takes the proposal by Barker's rule."""

from math import log, tanh

from belieflab.experiments.s2afc.records import S2afcStimulus
from belieflab.experiments.size_shared.observer import SizeObserver
from belieflab.experiments.size_shared.records import Choice, Side, other_side
from belieflab.records.random_stream import RandomStream


class S2afcObserver(SizeObserver):
    def answer(
        self, stimulus: S2afcStimulus, rt_s: float, lapsed: bool, random: RandomStream
    ) -> Choice:
        guess: Side = random.choice(("left", "right"))
        if self.always or lapsed or stimulus.object not in self.size_m:
            return Choice(choice=self.always or guess, rt_s=rt_s)
        median_m, sigma = self.size_m[stimulus.object], self.size_sigma[stimulus.object]
        proposal, current = (
            -log(size_m) - log(size_m / median_m) ** 2 / (2 * sigma**2)
            for size_m in (stimulus.proposal_m, stimulus.current_m)
        )
        barker = (1 + tanh((proposal - current) / 2)) / 2
        side = stimulus.proposal_side or "left"
        return Choice(choice=side if random.uniform() < barker else other_side(side), rt_s=rt_s)
