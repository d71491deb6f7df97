from curation.models import Page
from tests.factories import make_page

TEXT = "A resident parking permit costs $50 a year and must be renewed before it expires."


def test_duplicates_are_still_found_and_queried_as_twins(study):
    from curation.candidates.twins import find_twins
    from curation.models.twins import Twin

    one, two = (make_page(study, text=TEXT) for _ in range(2))
    Twin.objects.all().delete()
    find_twins(two, TEXT, is_first=False)
    assert [twin.other for twin in one.twins.all()] == [two]
    assert Page.objects.filter(twins__other=one).prefetch_related("twins").get().twins.get().percent == 100
