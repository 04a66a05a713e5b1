"""The container and systemd files, as far as they can be checked without a container engine or a running systemd."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from ipaddress import ip_address, ip_network

import pytest

from tests.deployment.support import DEPLOY_DIRECTORY, render_deploy_file, require_program
from tests.support.site_process import PROJECT_ROOT

DOCKERFILE = (PROJECT_ROOT / "Dockerfile").read_text()
REQUIRED_VARIABLES = {"RECSITE_URL": "https://films.example.org", "POSTGRES_PASSWORD": "p@ss/word"}


@pytest.fixture
def run_compose_config(tmp_path):
    """Runs `docker compose config` on a copy of the files, with a `.env` that selects `options`."""
    program = require_program("docker-compose")
    shutil.copy(PROJECT_ROOT / "compose.yaml", tmp_path)
    shutil.copytree(DEPLOY_DIRECTORY, tmp_path / "deploy")

    def run(options, variables):
        if options:
            paths = ["compose.yaml", *(f"deploy/compose.{option}.yaml" for option in options)]
            variables = variables | {"COMPOSE_FILE": ":".join(paths)}
        if variables:
            (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
        command = [program, "config", "--format", "json"]
        return subprocess.run(command, cwd=tmp_path, env={"HOME": str(tmp_path)}, capture_output=True, text=True)

    return run


def parse_compose_config(result):
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def get_published_ports(config):
    return {
        (name, port.get("host_ip"), port["published"])
        for name, service in config["services"].items()
        for port in service.get("ports", [])
    }


def test_the_image_uses_the_projects_python_version():
    version = (PROJECT_ROOT / ".python-version").read_text().strip()
    assert set(re.findall(r"^FROM (\S+)", DOCKERFILE, re.MULTILINE)) == {f"python:{version}-slim"}


def test_the_build_context_has_exactly_what_the_install_reads():
    project = tomllib.loads((PROJECT_ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    patterns = (PROJECT_ROOT / ".dockerignore").read_text().splitlines()
    expected_paths = {"pyproject.toml", "constraints.txt", project["project"]["readme"]}
    expected_paths |= {*wheel["packages"], *wheel["force-include"]}
    assert "*" in patterns
    assert {pattern[1:] for pattern in patterns if pattern.startswith("!")} == expected_paths


@pytest.mark.slow
def test_the_health_check_succeeds_only_while_the_site_responds(site_process):
    command = re.search(r"^HEALTHCHECK .*\n\s+CMD (.*)", DOCKERFILE, re.MULTILINE)[1]
    _, *arguments = json.loads(command.replace("8000", str(site_process.port)))
    assert subprocess.run([sys.executable, *arguments], capture_output=True).returncode == 1
    site_process.start_server("serve")
    assert subprocess.run([sys.executable, *arguments]).returncode == 0


def test_compose_needs_no_settings_and_publishes_on_loopback_only(run_compose_config):
    config = parse_compose_config(run_compose_config([], {}))
    assert get_published_ports(config) == {("recsite", "127.0.0.1", "8000")}


@pytest.mark.parametrize("options", [["caddy"], ["caddy", "postgres"], ["postgres", "caddy"]])
def test_with_caddy_only_caddy_is_published_and_trusted(run_compose_config, options):
    config = parse_compose_config(run_compose_config(options, REQUIRED_VARIABLES))
    site, caddy = config["services"]["recsite"], config["services"]["caddy"]
    caddy_address = caddy["networks"]["proxy"]["ipv4_address"]
    [address_pool] = config["networks"]["proxy"]["ipam"]["config"]

    assert get_published_ports(config) == {("caddy", None, "80"), ("caddy", None, "443")}
    assert "proxy" in site["networks"]
    assert site["environment"]["RECSITE_URL"] == caddy["environment"]["RECSITE_URL"] == "https://films.example.org"
    assert site["environment"]["RECSITE_TRUSTED_PROXIES"] == caddy_address
    assert ip_address(caddy_address) in ip_network(address_pool["subnet"])
    assert ip_address(caddy_address) not in ip_network(address_pool["ip_range"])


def test_postgres_is_unpublished_and_shares_its_password_with_the_site(run_compose_config):
    config = parse_compose_config(run_compose_config(["postgres"], REQUIRED_VARIABLES))
    site, postgres = config["services"]["recsite"], config["services"]["postgres"]
    [network] = postgres["networks"]

    assert get_published_ports(config) == {("recsite", "127.0.0.1", "8000")}
    assert config["networks"][network]["internal"]
    assert site["networks"].keys() == {network, "default"}
    assert site["environment"]["PGPASSWORD"] == postgres["environment"]["POSTGRES_PASSWORD"] == "p@ss/word"


@pytest.mark.parametrize(("option", "variable"), [("caddy", "RECSITE_URL"), ("postgres", "POSTGRES_PASSWORD")])
def test_an_option_names_its_missing_variable(run_compose_config, option, variable):
    result = run_compose_config([option], {})
    assert result.returncode != 0
    assert f"{variable} is missing a value: set it in .env" in result.stderr


def test_systemd_accepts_the_unit_without_a_warning(tmp_path):
    unit_path = tmp_path / "recsite.service"
    unit_path.write_text(render_deploy_file(unit_path.name, {"/opt/recsite/bin/recsite": sys.executable}))
    result = subprocess.run([require_program("systemd-analyze"), "verify", unit_path], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert unit_path.name not in result.stderr
