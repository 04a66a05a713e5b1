"""Whether the sentence model can run here. This imports neither NumPy nor onnxruntime."""

import platform
from importlib.util import find_spec

from django.conf import settings


def get_runtime_problem() -> str:
    """Return why the configured sentence model cannot run and what to install, or "" if nothing is missing."""
    if settings.TEXT_MODEL == "off" or find_spec("onnxruntime"):
        return ""
    return (
        "Only words are used, because the sentence model needs onnxruntime, which is not installed on this Python "
        f"{platform.python_version()}. Install recsite with Python 3.14, or run `pip install onnxruntime` once it has "
        "a build for this version, then restart."
    )


def get_usable_model() -> str:
    """Return `RECSITE_TEXT_MODEL`, or "off" if it cannot run."""
    return "off" if get_runtime_problem() else str(settings.TEXT_MODEL)
