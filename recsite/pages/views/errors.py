from django.core.exceptions import BadRequest, RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string


def handle_bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The `handler400`. It displays a `BadRequest`'s message; those of other exceptions may be unsafe to show."""
    reason = ""
    if isinstance(exception, BadRequest):
        reason = str(exception)
    elif isinstance(exception, RequestDataTooBig):
        reason = "What you sent is larger than the site accepts."
    return HttpResponse(render_to_string("400.html", {"reason": reason}, request), status=400)
