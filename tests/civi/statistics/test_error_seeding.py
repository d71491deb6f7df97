import numpy as np
import pytest

from civi.statistics.error_seeding import escaped_faults
from civi.statistics.proportions import Rate

STUDIES = 150


def test_the_estimate_scales_what_was_caught_by_the_odds_of_a_miss():
    found = escaped_faults([Rate(10, 50)], caught=200, accepted=4000)
    assert (found.miss_rate, found.value) == (0.2, 50)
    assert 15 < found.interval.low < 25 and 100 < found.interval.high < 120
    assert escaped_faults([Rate(10, 50), Rate(25, 50)], caught=90, accepted=4000).value == pytest.approx(10)


def test_the_ends_of_the_scale():
    assert escaped_faults([], caught=1, accepted=1) is escaped_faults([Rate(0, 0)], caught=1, accepted=1) is None
    perfect = escaped_faults([Rate(0, 20)], caught=100, accepted=4000)
    assert (perfect.value, perfect.interval.low, perfect.interval.high > 10) == (0, 0, True)
    assert escaped_faults([Rate(20, 20)], caught=0, accepted=300) == (1, None, (0, 300))


def simulate(generator, *, planted, faults, catch, hard, paired):
    """One study of 4,000 questions. Nobody sees a `hard` share of the faults, so two people's misses go together."""

    def missed(number):
        return (generator.random_sample((number, 1)) < hard) | (generator.random_sample((number, len(catch))) > catch)

    first = generator.randint(len(catch), size=faults)
    real, rows = missed(faults), np.arange(faults)
    escaped = int((real[rows, first] & real[rows, (first + 1) % len(catch)]).sum())
    if paired:
        misses = [Rate(int(missed(planted).all(axis=1).sum()), planted)]
    else:
        misses = [Rate(int(missed(planted)[:, one].sum()), planted) for one in range(len(catch))]
    return escaped, escaped_faults(misses, caught=faults - escaped, accepted=4000 - faults + escaped)


@pytest.mark.parametrize(
    ("planted", "faults", "catch", "hard", "paired"),
    [
        (20, 40, [0.8, 0.7], 0, True),
        (200, 250, [0.8, 0.3], 0.15, True),
        (100, 250, [0.8, 0.6, 0.4], 0, False),
        (100, 250, [0.9, 0.8, 0.7], 0.2, False),
    ],
)
def test_the_interval_holds_the_true_number_in_95_percent_of_simulated_studies(planted, faults, catch, hard, paired):
    generator = np.random.RandomState(1)
    design = {"planted": planted, "faults": faults, "catch": catch, "hard": hard, "paired": paired}
    studies = [simulate(generator, **design) for _ in range(STUDIES)]
    assert np.mean([found.interval.low <= true <= found.interval.high for true, found in studies]) >= 0.93
    assert np.median([found.interval.high for _, found in studies]) < faults
    if paired or not hard:
        true, estimated = np.mean([(true, found.value) for true, found in studies], axis=0)
        assert estimated == pytest.approx(true, rel=0.2)
