"""A simulated person who holds their palms as far apart as they believe a ball to be wide."""

from belieflab.experiments.hand_span.records import Span, SpanStimulus
from belieflab.experiments.size_shared.observer import SizeObserver
from belieflab.records.random_stream import RandomStream


class SpanObserver(SizeObserver):
    def answer(
        self, stimulus: SpanStimulus, rt_s: float, lapsed: bool, random: RandomStream
    ) -> Span:
        span_m = random.log_normal(self.size_m[stimulus.object], self.sigma_span)
        return Span(span_m=span_m, rt_s=rt_s)
