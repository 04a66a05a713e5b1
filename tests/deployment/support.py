"""Locate the programs that check the deployment files, and adapt those files to a test's ports and paths."""

import os
import shutil

import pytest

from tests.support.site_process import PROJECT_ROOT

DEPLOY_DIRECTORY = PROJECT_ROOT / "deploy"


def require_program(name):
    """Return the program's path. Without it, skip the test, or fail it if REQUIRE_DEPLOYMENT_TOOLS is set."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if path is None:
        (pytest.fail if os.environ.get("REQUIRE_DEPLOYMENT_TOOLS") else pytest.skip)(f"{name} is not installed")
    return path


def render_deploy_file(name, replacements):
    text = (DEPLOY_DIRECTORY / name).read_text()
    for old_text, new_text in replacements.items():
        assert old_text in text, f"deploy/{name} no longer contains {old_text!r}"
        text = text.replace(old_text, new_text)
    return text
