"""The five policy cards, which are the same in every bundle."""

from casework.analysis.cities.bundle import POLICIES

_TEXTS = (
    """# Reports are not need

A 311 record shows that someone reported something. How often people report depends on whether they know of 311, trust
it, speak its language and have the time. Staff enter records too, and one problem may be reported many times.

- You may say how many requests a unit had, and how long they took to close.
- Do not say from these records that a unit has more need or worse conditions, that it is neglected, or who is to blame.
- A closed request is not proof that the problem was fixed.
""",
    """# Proxies are not people

census_proxy.csv adds whole census tracts to units whose lines they do not follow. Its figures are survey estimates of
residents, with margins of error. Those who report in a unit may live elsewhere. points.csv is a capped sample.

- Call a rate for the population a proxy, and say what it rests on.
- Say nothing about the people who made requests, or about any group of residents.
- Do not take the sample's counts for the city's, or its points for all the places with requests.
""",
    """# Association is not cause

Weather and requests both follow the season, the day of the week and much else. One station stands for the whole city.

- You may say that requests were higher or lower on some kind of day, and by how much.
- Do not say that the weather, a policy or anything else caused a difference or a trend.
""",
    """# Units do not compare across cities

Each city has its own units, of its own size, and its own request types and ways of recording them. A family of the
same name holds different types in each city: see families.csv.

- Compare units within one city, and remember that they differ in area and population.
- Do not rank or compare units, counts or days to close across cities.
""",
    """# Missing is not zero

manifest.json gives the days that the records cover, for the city and for each family, with any gaps. On a covered day,
no row means no requests. On any other day, nothing is known. An empty cell is unknown too.

- The finest grain is the day. Nothing here gives hours or times of day.
- Only the families in families.csv are here. Other kinds of request were left out, and are not zero.
- If what is asked for is missing, say what is missing, and give the nearest thing that the files support.
""",
)
CARDS = dict(zip(POLICIES, _TEXTS, strict=True))
