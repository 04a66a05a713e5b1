import io
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from recsite.posters.images import InvalidImageError, encode_poster
from tests.posters.support import make_image


def decode_poster(content):
    return Image.open(io.BytesIO(encode_poster(content)))


@pytest.mark.parametrize(
    ("image_format", "mode"), [("JPEG", "RGB"), ("JPEG", "CMYK"), ("PNG", "L"), ("GIF", "P"), ("WEBP", "RGBA")]
)
def test_a_large_image_becomes_a_small_webp(image_format, mode):
    poster = decode_poster(make_image((1000, 1500), image_format, mode, color=0))
    assert (poster.format, poster.mode, poster.size) == ("WEBP", "RGB", (400, 600))


def test_a_small_image_is_not_enlarged():
    assert decode_poster(make_image((200, 300))).size == (200, 300)


def test_the_orientation_is_applied_and_the_metadata_dropped():
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "a private comment"
    poster = decode_poster(make_image((300, 200), exif=exif))
    assert (poster.size, dict(poster.getexif())) == ((200, 300), {})


def test_transparency_becomes_white():
    assert min(decode_poster(make_image(image_format="PNG", mode="RGBA", color=(0, 0, 0, 0))).getpixel((5, 5))) > 250


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b"", "not an intact"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "not an intact"),
        (make_image(image_format="TIFF"), "not an intact"),
        (make_image()[:900], "not an intact"),
        (make_image((1, 1)), "too small"),
        (make_image((5001, 5000), "PNG", "1", color=0), "over 25,000,000 pixels"),
    ],
    ids=["empty", "svg", "tiff", "truncated", "tiny", "oversized"],
)
def test_unusable_content_is_refused(content, expected_message):
    with pytest.raises(InvalidImageError, match=expected_message):
        encode_poster(content)


@given(st.sampled_from(["JPEG", "PNG", "GIF", "WEBP"]), st.integers(0, 10**4), st.binary(min_size=1, max_size=4))
def test_a_damaged_image_is_encoded_or_refused(image_format, offset, replacement):
    content = bytearray(make_image((50, 75), image_format))
    offset %= len(content)
    content[offset : offset + len(replacement)] = replacement
    with suppress(InvalidImageError):
        assert decode_poster(bytes(content)).format == "WEBP"
