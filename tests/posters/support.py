import io

from PIL import Image

from recsite.accounts.models import SiteOptions


def make_image(size=(200, 300), image_format="JPEG", mode="RGB", color="navy", **options):
    Image.new(mode, size, color).save(output := io.BytesIO(), image_format, **options)
    return output.getvalue()


def set_posters_enabled(is_enabled):
    SiteOptions.objects.update_or_create(
        pk=1, defaults={"are_posters_enabled": is_enabled, "contact": "op@example.org"}
    )
