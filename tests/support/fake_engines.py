"""Two engines and a job whose behavior is set by a file in the data directory, so that it applies in any process."""

import os
import resource
import signal
import time
from enum import StrEnum, auto

from django.apps import AppConfig
from django.conf import settings
from django.db import connection

from recsite.engines.registry import ENGINES, Engine, InsufficientDataError
from recsite.jobs.registry import JOB_FUNCTION_PATHS

FAKE_JOB = "fake_job"
MAX_FILE_BYTES = 2**25


class Behavior(StrEnum):
    SUCCEED = auto()
    BLOCK = auto()  # until another behavior is set
    RAISE = auto()
    SIGKILL = auto()
    INSUFFICIENT_DATA = auto()
    DISK_FULL = auto()
    TEXT_MODEL_ERROR = auto()


def make_engine(name, **options):
    return Engine(name, f"{__name__}.build_{name}_model", f"tests.support.fake_models.{name}_store", "", **options)


FAKE_ENGINES = {"first": make_engine("first", uses_ratings=True), "second": make_engine("second")}


class FakeEnginesConfig(AppConfig):
    name = "tests.support"

    def ready(self):
        ENGINES.clear()
        ENGINES.update(FAKE_ENGINES)
        JOB_FUNCTION_PATHS[FAKE_JOB] = f"{__name__}.run_fake_job"


def set_behavior(name, behavior):
    """`name` is an engine's name, or the argument of a fake job."""
    (settings.DATA_DIR / f"{name}.behavior").write_text(behavior)


def get_behavior(name):
    path = settings.DATA_DIR / f"{name}.behavior"
    return path.read_text() if path.exists() else Behavior.SUCCEED


def get_call_pids(name):
    """Return the process id of each call so far."""
    path = settings.DATA_DIR / f"{name}.calls"
    return list(map(int, path.read_text().split())) if path.exists() else []


def run_fake_job(name):
    with (settings.DATA_DIR / f"{name}.calls").open("a") as file:
        print(os.getpid(), file=file)
    while get_behavior(name) == Behavior.BLOCK:
        time.sleep(0.02)
    match get_behavior(name):
        case Behavior.RAISE:
            raise ZeroDivisionError("injected")
        case Behavior.SIGKILL:
            os.kill(os.getpid(), signal.SIGKILL)
        case Behavior.INSUFFICIENT_DATA:
            raise InsufficientDataError("There are no films.")
        case Behavior.DISK_FULL:
            resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_BYTES, MAX_FILE_BYTES))


def build_model(name, preliminary):
    import numpy as np

    from recsite.engines.store import ModelArtifact

    assert not connection.in_atomic_block or settings.SETTINGS_MODULE != "tests.support.fake_settings"
    run_fake_job(name)
    behavior = get_behavior(name)
    element_count = MAX_FILE_BYTES // 4 if behavior == Behavior.DISK_FULL else 100  # of 8 bytes each
    metadata = {
        "summary": f"Build {len(get_call_pids(name))}",
        "preliminary": preliminary,
        "text_model_problem": "The hub is unreachable." if behavior == Behavior.TEXT_MODEL_ERROR else "",
    }
    return ModelArtifact({"numbers": np.ones(element_count)}, metadata)


def build_first_model(progress, preliminary):
    return build_model("first", preliminary)


def build_second_model(progress, preliminary):
    return build_model("second", preliminary)
