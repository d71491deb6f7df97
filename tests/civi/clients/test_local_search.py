from concurrent.futures import ThreadPoolExecutor

import pytest

from civi.clients.local_search import LocalSearch
from civi.clients.search import Hit, Results

DOGS = Hit("https://town.example/dogs", "Dog licences", "Every dog needs a licence. The fee is $30.")
FIRES = Hit("https://town.example/fires", "Open fires", "A fire permit has a fee of $15.")
BOOKS = Hit("https://town.example/books", "Bibliothèque", "Heures d’ouverture")


def urls(search, query, count=5):
    return [hit.url for hit in search.search(query, count=count, characters=100).hits]


def test_the_best_page_comes_first_and_pages_without_a_query_word_do_not_come():
    assert urls(LocalSearch([DOGS, FIRES, BOOKS]), "What is the fee for a fire permit?") == [FIRES.url, DOGS.url]


def test_the_excerpt_is_the_start_of_the_page_and_is_free():
    found = LocalSearch([DOGS, FIRES]).search("$30", count=5, characters=9)
    assert found == Results([Hit(DOGS.url, DOGS.title, "Every dog")], 0.0)


def test_case_accents_and_plurals_do_not_matter():
    search = LocalSearch([DOGS, FIRES, BOOKS])
    assert (urls(search, "BIBLIOTHEQUE"), urls(search, "permits")) == ([BOOKS.url], [FIRES.url])


def test_ties_rank_by_url_whatever_order_the_pages_came_in():
    pages = [Hit(f"https://town.example/{number:02}", "", "same words") for number in range(40)]
    assert urls(LocalSearch(pages[::-1]), "words", 3) == [page.url for page in pages[:3]]


@pytest.mark.parametrize("pages", [[], [Hit(DOGS.url, "", "")], [DOGS, Hit(FIRES.url, "", "")]])
@pytest.mark.parametrize("query", ["", "the of", "zebra"])
def test_nothing_to_match_gives_no_hits(pages, query):
    assert urls(LocalSearch(pages), query) == []


def test_threads_can_share_it():
    search = LocalSearch([DOGS, FIRES, BOOKS])
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(lambda query: urls(search, query), ["dog", "fire"] * 50)) == [[DOGS.url], [FIRES.url]] * 50
