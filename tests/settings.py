"""The real settings, with a temporary data directory. Set TEST_DATABASE_URL to run the tests on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

_data_directory = tempfile.mkdtemp(prefix="recsite-tests-")
atexit.register(shutil.rmtree, _data_directory, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith("RECSITE_")]:
    del os.environ[_name]
os.environ.update(
    RECSITE_DATA_DIR=_data_directory,
    RECSITE_TEXT_MODEL="off",
    RECSITE_RATE_LIMITS="off",
    DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""),
)
# The tests' matrices are small, and idle BLAS threads spin on the cores that the other xdist workers need.
os.environ.setdefault("OMP_NUM_THREADS", "1")

from recsite.settings import *  # noqa: E402, F403
from recsite.settings import DATABASES, MIDDLEWARE, PASSWORD_HASHERS  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # A file, as in production, so that other threads and processes can open it.
    DATABASES["default"]["TEST"] = {"NAME": f"{_data_directory}/test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", *PASSWORD_HASHERS]
MIDDLEWARE = ["tests.support.jobs.run_jobs_after_requests", *MIDDLEWARE]
RUN_JOBS_AFTER_REQUESTS = True
WHITENOISE_AUTOREFRESH = True
# No test may call Wikimedia. The client rejects these without connecting, and tests/sync points them at its stand-in.
WIKIDATA_SPARQL_URL = WIKIDATA_API_URL = WIKIPEDIA_API_URL = "unset:"
WIKIMEDIA_IMAGE_HOSTS = []
# The tests of feeds turn them on, against a stand-in.
LETTERBOXD_FEEDS = False
