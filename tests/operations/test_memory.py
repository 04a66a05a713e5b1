"""What each process imports, which decides most of its memory."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command
from django.utils.module_loading import import_string

from recommender.serving import model_store
from recsite.jobs.models import Heartbeat
from recsite.jobs.registry import JOB_FUNCTION_PATHS
from recsite.operations.server.memory import release_memory
from tests.support.factories import make_film
from tests.support.site_process import PROJECT_ROOT, wait_until

TRAINING_MODULES = {"pandas", "sklearn", "nltk", "scipy.linalg", "scipy.special", "scipy.optimize", "huggingface_hub"}
WEB_SCRIPT = """
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from recsite.accounts.models import User
from recsite.ratings.models import Rating

client = Client(headers={"host": "localhost"})
client.force_login(member := User.objects.get())
upload = SimpleUploadedFile("ratings.csv", b"Title,Year,Rating,Date\\nHeat,1995,5,\\n")
client.post(client.post("/import/", {"file": upload}).url + "confirm/")
assert Rating.objects.filter(rater__member=member).exists()
for path in ("/", "/films/1/", "/recommendations/", "/search/?q=ghosts"):
    assert client.get(path).status_code == 200, path
assert client.post("/api/v1/classify", {"text": "ghost"}, content_type="application/json").status_code == 200
"""
needs_procfs = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def get_imported_modules(site_process, script):
    code = f"import sys, django\ndjango.setup()\n{script}\nprint(*sys.modules)"
    environment = site_process.environment | {"DJANGO_SETTINGS_MODULE": "recsite.settings"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, cwd=PROJECT_ROOT, text=True)
    return set(output.split())


def get_resident_kib(path):
    sizes = re.findall(rf"{re.escape(str(path))}\n(?:.*\n)*?Rss: +(\d+)", Path("/proc/self/smaps").read_text())
    assert sizes, f"{path} is not mapped"
    return sum(map(int, sizes))


def test_pages_and_an_upload_import_no_training_library(site, site_process, member):
    make_film("Heat", 1995)
    site_process.check_output("recompute", "search", "classifier", DJANGO_SETTINGS_MODULE="recsite.settings")
    assert TRAINING_MODULES & get_imported_modules(site_process, WEB_SCRIPT) == set()


@needs_procfs
def test_the_process_that_supervises_and_runs_the_worker_loads_no_numpy(site_process):
    process = site_process.start_server("start", "--empty")
    wait_until(Heartbeat.objects.exists)
    assert "/numpy/" not in Path(f"/proc/{process.pid}/maps").read_text()


def test_a_job_imports_neither_the_other_jobs_nor_the_admin(site_process):
    script = "from recsite.jobs import models, queue\nqueue.call_job_function(models.Job(name='delete_expired_rows'))"
    modules = get_imported_modules(site_process, script)
    assert {name for name in modules if name.endswith(".tasks")} - {"asyncio.tasks"} == {"recsite.accounts.tasks"}
    assert not {"numpy", "recsite.accounts.admin"} & modules


def test_every_job_has_a_function():
    assert all(callable(import_string(path)) for path in JOB_FUNCTION_PATHS.values())


@pytest.mark.django_db
def test_the_admin_modules_that_the_urls_import_pass_the_system_checks(capsys):
    import_string("recsite.urls.urlpatterns")
    call_command("check", tags=["admin"])
    assert "no issues" in capsys.readouterr().out


@needs_procfs
def test_a_models_pages_are_resident_only_between_a_read_and_a_release(site):
    version = model_store.get_version()
    path, array = version.directory / "best.item_weights.npy", version.arrays["best.item_weights"]
    expected_sum = array.sum()
    assert get_resident_kib(path) > 0
    release_memory()
    assert get_resident_kib(path) == 0
    assert array.sum() == expected_sum
