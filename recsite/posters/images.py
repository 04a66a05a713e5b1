"""Re-encodes a downloaded image, so that browsers receive nothing of it but its pixels."""

import io
import warnings

from PIL import Image, ImageOps

ACCEPTED_FORMATS = ("JPEG", "PNG", "GIF", "WEBP")
MAX_SOURCE_PIXELS = 25_000_000
MIN_SOURCE_SIDE_PIXELS = 40
# About twice a card's width, for dense screens.
MAX_OUTPUT_SIZE = (400, 600)
WEBP_QUALITY = 78


class InvalidImageError(ValueError):
    """The content cannot be used as a poster."""


def encode_poster(content: bytes) -> bytes:
    """Return the first frame of `content` as an opaque WebP image within `MAX_OUTPUT_SIZE`, without metadata."""
    try:
        # Pillow warns of a large image, and of damaged metadata. The first is checked here, and the second is dropped.
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(content), formats=ACCEPTED_FORMATS) as image,
        ):
            _check_dimensions(*image.size)
            image.draft("RGB", MAX_OUTPUT_SIZE)
            resized = ImageOps.exif_transpose(image).convert("RGBA")
            resized.thumbnail(MAX_OUTPUT_SIZE, Image.Resampling.LANCZOS)
    except InvalidImageError:
        raise
    except Image.DecompressionBombError as error:
        raise InvalidImageError(f"The image is over {MAX_SOURCE_PIXELS:,} pixels.") from error
    except Exception as error:  # Pillow's decoders raise many types, such as OSError, SyntaxError and struct.error.
        raise InvalidImageError("The file is not an intact JPEG, PNG, GIF or WebP image.") from error
    # The drawn cover lies under the poster, and would show through it.
    poster = Image.new("RGB", resized.size, "white")
    poster.paste(resized, mask=resized)
    poster.save(output := io.BytesIO(), "WEBP", quality=WEBP_QUALITY)
    return output.getvalue()


def _check_dimensions(width: int, height: int) -> None:
    """Uses only the header, so an oversized image is never decoded."""
    if width * height > MAX_SOURCE_PIXELS:
        raise InvalidImageError(f"The image is over {MAX_SOURCE_PIXELS:,} pixels.")
    if min(width, height) < MIN_SOURCE_SIDE_PIXELS:
        raise InvalidImageError(f"The image is {width} by {height} pixels, which is too small for a poster.")
