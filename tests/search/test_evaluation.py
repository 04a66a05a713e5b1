import csv
import re
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from recsite.arrays.metrics import compute_ndcg


def run_evaluation(*arguments):
    call_command("evaluate", "search", *arguments, stdout=(output := StringIO()))
    return output.getvalue()


def parse_scores(output):
    return {method: float(score) for method, score in re.findall(r"(best|tfidf) +([\d.]+)", output)}


def test_ndcg_discounts_by_rank_and_divides_by_the_best_order():
    assert compute_ndcg([7, 1, 2], {1: 1, 2: 3}) == pytest.approx((0.6309 + 1.5) / (3 + 0.6309), abs=1e-4)


def test_without_a_file_both_methods_are_scored_on_misspelled_titles(films):
    scores = parse_scores(run_evaluation())
    assert scores["best"] > 0.9 > scores["tfidf"]


def test_a_file_of_judged_queries_is_scored_and_unresolved_films_are_counted(films, tmp_path):
    path = tmp_path / "queries.csv"
    rows = f"query;film;grade\nshark;{films['Jaws'].id};2\namelie;{films['Amélie'].id};1\nshark;tmdb:5;1\n"
    path.write_text(rows, encoding="utf-16")
    output = run_evaluation("--queries", path)
    assert parse_scores(output) == {"best": 1, "tfidf": 0.5}
    assert "not on this site: 1." in output


def test_films_are_resolved_by_title_and_year_and_each_group_is_scored(films, tmp_path):
    path = tmp_path / "queries.csv"
    path.write_text(
        "group,query,title,year\nplots,shark,Jaws,\nplots,motel,Heat,1972\ntypos,jwas,Jaws,1975\ntypos,haet,Heat,\n"
    )
    output = run_evaluation("--queries", path)
    assert re.findall(r"(\d) judged queries \((\w+)\)", output) == [("2", "plots"), ("1", "typos")]
    assert re.findall(r"best +([\d.]+)", output) == ["1.000", "1.000"]
    assert output.count("not on this site: 1.") == 1


def test_every_sample_query_names_a_sample_film(settings):
    def read_title_keys(file_name):
        with (settings.ASSETS_DIR / "fixtures" / file_name).open(encoding="utf-8", newline="") as file:
            return {(row["title"], row["year"]) for row in csv.DictReader(file)}

    assert read_title_keys("search_queries.csv") - read_title_keys("films.csv") == set()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("query,grade\nshark,1\n", "no film or movieId"),
        ("query,film,grade\nshark,1,high\n", "line 2: the grade 'high'"),
        ("query,film\nshark,Jaws\n", "line 2: 'Jaws' does not name a film"),
        ("query,title,year\nshark,Jaws,soon\n", "line 2: the year 'soon'"),
        ("query,tmdbId\nshark,5\n", "has a relevant film"),
        (None, "queries.csv"),
    ],
)
def test_an_invalid_file_is_rejected_with_the_cause(films, tmp_path, text, message):
    if text:
        (tmp_path / "queries.csv").write_text(text)
    with pytest.raises(CommandError, match=message):
        run_evaluation("--queries", tmp_path / "queries.csv")


def test_without_a_model_the_output_names_the_recompute_command(db):
    assert "recompute search" in run_evaluation()
