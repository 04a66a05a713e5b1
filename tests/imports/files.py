"""Example import files, and helpers that import them and read the result."""

import io
import zipfile

from django.core.management import call_command

from recsite.catalog.models import DuplicateCandidate, Film
from recsite.ratings.models import Rating

MOVIES_CSV = 'movieId,title,genres\n1,Heat (1995),Action|Crime\n2,Jaws (1975),Horror\n3,"Port, The (1999)",Drama\n'
RATINGS_CSV = "userId,movieId,rating,timestamp\n1,1,4.5,1000000000\n1,2,3.0,1000000100\n2,1,5.0,1000000200\n"
EXPECTED_RATINGS = [("Heat", 4.5, 1000000000), ("Heat", 5.0, 1000000200), ("Jaws", 3.0, 1000000100)]


def write_files(directory, files):
    """Write `files`, a dict of text or bytes by relative path, and return `directory`."""
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return directory


def build_zip(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def run_command(*arguments):
    """Return the command's stdout and stderr."""
    call_command(*map(str, arguments), stdout=(output := io.StringIO()), stderr=output)
    return output.getvalue()


def import_files(directory, files, *options):
    return run_command("import_data", write_files(directory, files), *options)


def get_film_titles():
    return sorted(str(film) for film in Film.objects.exclude(status="merged"))


def get_published_ratings():
    published = Rating.objects.filter(rater__dataset__published=True).select_related("film")
    return sorted((rating.film.title, rating.stars, rating.timestamp) for rating in published)


def get_genre_names(film):
    return [genre.name for genre in film.genres.all()]


def get_duplicate_pairs():
    return sorted((str(pair.other), str(pair.film)) for pair in DuplicateCandidate.objects.filter(dismissed=False))
