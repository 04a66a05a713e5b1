"""The real URLs, and views that report what the server passed to Django."""

import os
import resource
import zlib

from django.http import HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from recsite import urls
from recsite.operations.server import gateway, transport

if timeout_seconds := os.environ.get("TEST_TIMEOUT_SECONDS"):
    transport.READ_TIMEOUT_SECONDS = transport.BLOCK_TIMEOUT_SECONDS = float(timeout_seconds)
    transport.LINGER_TIMEOUT_SECONDS = float(timeout_seconds)
if max_pending_bodies := os.environ.get("TEST_MAX_PENDING_BODIES"):
    gateway.MAX_PENDING_BODIES = int(max_pending_bodies)


@csrf_exempt
def echo_request(request, suffix=""):
    checksum = 0
    while block := request.read(2**20):
        checksum = zlib.crc32(block, checksum)
    return JsonResponse(
        {
            "checksum": checksum,
            "suffix": suffix,
            "query": request.GET.dict(),
            "cookies": request.COOKIES,
            "ip_address": request.META["REMOTE_ADDR"],
            "scheme": request.scheme,
            "peak_memory_kib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        }
    )


def send_zeros(request, size):
    return HttpResponse(bytes(size))


urlpatterns = [
    path("echo/", echo_request),
    path("echo/<suffix>", echo_request),
    path("zeros/<int:size>", send_zeros),
    *urls.urlpatterns,
]
