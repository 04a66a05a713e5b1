import pytest
from django.core.management import CommandError, call_command

from recsite.jobs import run_log
from recsite.jobs.models import Run
from recsite.jobs.run_log import log_run

pytestmark = pytest.mark.usefixtures("fake_engines")


def test_the_run_log_is_pruned_to_its_maximum_length(monkeypatch):
    monkeypatch.setattr(run_log, "MAX_LOGGED_RUNS", 3)
    for _ in range(3):
        call_command("recompute")
    assert Run.objects.count() == 3


def test_the_run_log_replaces_characters_that_a_database_rejects():
    with pytest.raises(CommandError), log_run("import \0\udcff" + "long " * 100):
        raise CommandError("bad \0\udcff name")
    assert Run.objects.get().message == "bad ?? name"
