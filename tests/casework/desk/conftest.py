import pytest

from tests import factories
from tests.casework.desk.office import office_packet, open_baseline


@pytest.fixture
def invited(db):
    """A participant with one case, and their link's secret."""
    study = factories.make_study(benchmarks=["cases"])
    return open_baseline(study, [office_packet()])[1].popitem()
