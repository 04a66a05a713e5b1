"""Commands from start to finish, the server's start-up, and its memory."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.site_process import PROJECT_ROOT, SiteProcess

HEADER = f"{'Command':52}{'seconds':>9}{'peak MB':>9}"


def time_command(
    site: SiteProcess, label: str, *arguments: str, manage: Path = PROJECT_ROOT / "manage.py", repeat_count: int = 1
) -> None:
    command = [sys.executable, Path(__file__).with_name("measure_process.py"), sys.executable, manage, *arguments]
    outputs = (subprocess.check_output(command, env=_get_clean_environment(site)) for _ in range(repeat_count))
    seconds, megabytes = min(tuple(map(float, output.split())) for output in outputs)
    print(f"{label:52}{seconds:9.2f}{megabytes:9.0f}", flush=True)


def time_commands(site: SiteProcess, member: str, dataset: str) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        subprocess.run(
            [sys.executable, "-m", "django", "startproject", "fresh", temporary_directory],
            check=True,
            env=_get_clean_environment(site),
        )
        time_command(
            site, "help, in a new Django project", "help", manage=Path(temporary_directory, "manage.py"), repeat_count=7
        )
        time_command(site, "help", "help", repeat_count=7)
        time_command(site, "recommend --member", "recommend", "--member", member, repeat_count=3)
        time_command(site, "export_ratings", "export_ratings", "--member", member, repeat_count=3)
        Path(temporary_directory, "own.csv").write_text(site.check_output("export_ratings", "--member", member))
        time_command(site, "import_data --member", "import_data", "--member", member, f"{temporary_directory}/own.csv")
        site.check_output("recompute", "search", "--if-changed")
        time_command(site, "recompute search, with nothing changed", "recompute", "search", "--if-changed")
        time_command(site, "recompute --if-changed, with new members", "recompute", "--if-changed")
        for engine in ("search", "classifier", "recommender"):
            time_command(site, f"evaluate {engine}", "evaluate", engine)
        time_command(site, "backup", "backup", f"{temporary_directory}/backup.zip")
        copy = SiteProcess(Path(temporary_directory, "restored"))
        time_command(copy, "restore", "restore", f"{temporary_directory}/backup.zip")
        time_command(copy, "remove_dataset", "remove_dataset", dataset)


def time_start_up(site: SiteProcess, command: str) -> subprocess.Popen[str]:
    start = time.perf_counter()
    server: subprocess.Popen[str] = site.start_server(command)
    print(f"{f'{command}, until /healthz answers':52}{time.perf_counter() - start:9.2f}", flush=True)
    return server


def format_worker_memory(server: int) -> str:
    workers = Path(f"/proc/{server}/task/{server}/children").read_text().split()
    usage = [dict(re.findall(r"(Rss\w+):\s+(\d+)", Path(f"/proc/{pid}/status").read_text())) for pid in workers]
    private_megabytes, shared_megabytes = max(
        (int(fields["RssAnon"]) >> 10, int(fields["RssFile"]) >> 10) for fields in usage
    )
    return f"A web worker has {private_megabytes} MB of private memory and {shared_megabytes} MB of shared."


def _get_clean_environment(site: SiteProcess) -> dict[str, str]:
    """Drop DJANGO_SETTINGS_MODULE, so that each `manage.py` uses its own default."""
    return {name: value for name, value in site.environment.items() if name != "DJANGO_SETTINGS_MODULE"}
