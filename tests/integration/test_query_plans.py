"""SQLite's planner differs between its versions, and a full scan costs nothing on a test's few rows."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.synthetic_site import HORROR, rate_films

LARGE_TABLE_SCAN = re.compile(r"SCAN (film|catalog_(film|title|credit|facet|keyword)|ratings_rating|diary_viewing)\b")
HOT_URLS = [
    "/",
    "/recommendations/",
    "/recommendations/?mood=horror",
    "/films/",
    f"/films/{HORROR[0]}/",
    "/search/?q=ghost+house",
    "/search/suggest/?q=gho",
    "/you/ratings/",
    "/you/diary/",
]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="checks SQLite's query plans")
def test_no_hot_page_scans_a_large_table(site, member, member_client):
    rate_films(member, dict.fromkeys(HORROR[:5], 5))
    scans = []
    for url in HOT_URLS:
        with CaptureQueriesContext(connection) as queries:
            assert member_client.get(url).status_code == 200
        for statement in [query["sql"] for query in queries if query["sql"].lstrip().startswith("SELECT")]:
            plan = connection.connection.execute(f"EXPLAIN QUERY PLAN {statement}")
            scans += [(url, step, statement) for *_, step in plan if LARGE_TABLE_SCAN.match(step)]
    assert scans == []
