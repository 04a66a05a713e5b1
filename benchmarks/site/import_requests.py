"""A member's imports, each as long as their history. The requests run in order, and leave the ratings unchanged."""

from functools import partial

from benchmarks.site.inputs import Inputs, build_letterboxd_export, build_spreadsheet
from benchmarks.site.requests import PreparedRequest, Requests
from benchmarks.site.users import Member
from recsite.catalog.models import Film
from recsite.member_data.models import ImportRow, Outcome


def build_import_requests(member: Member, inputs: Inputs) -> Requests:
    if not member.stars:
        return {}
    browser, films = member.browser, inputs.random.sample(inputs.titles, len(member.stars))
    export, spreadsheet = build_letterboxd_export(films, inputs.random), build_spreadsheet(films, inputs.random)
    row_ids: list[int] = []

    def post_step(step: str, **form: object) -> None:
        # Some steps redirect to a group of rows, which is a query of the import's URL.
        browser.post(f"{browser.location.partition('?')[0]}{step}/", **form)

    def delete_added_films() -> None:
        """A film that an earlier round added would match its row exactly."""
        Film.objects.filter(added_by__username=member.name).delete()

    def build_row_request(step: str, **row_filter: object) -> PreparedRequest:
        rows = ImportRow.objects.filter(history_import__member__username=member.name, **row_filter)
        return PreparedRequest(lambda: row_ids.append(rows.latest("pk").pk), lambda: post_step(step, row=row_ids.pop()))

    return {
        "import, upload": partial(browser.upload, "/import/", "letterboxd.zip", export),
        "import, review": lambda: browser.get(browser.location),
        **{f"import, {step}": partial(post_step, step) for step in ("choose", "confirm", "undo", "forget")},
        "sheet, upload": PreparedRequest(
            delete_added_films, partial(browser.upload, "/import/", "films.csv", spreadsheet)
        ),
        "sheet, change the scale": partial(post_step, "columns", **{"sheet0-kind": "", "sheet0-scale": 10}),
        "sheet, reject a match": build_row_request("reject", is_approximate=True),
        "sheet, confirm": partial(post_step, "confirm"),
        "sheet, add a film": build_row_request("add", outcome=Outcome.UNMATCHED),
        **{f"sheet, {step}": partial(post_step, step) for step in ("undo", "forget")},
    }
