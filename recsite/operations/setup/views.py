from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render

from recsite.accounts.auth import MemberRequest
from recsite.operations.setup import services
from recsite.operations.setup.forms import SetupForm


@login_required
def edit_setup(request: MemberRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied("Only an admin can set up the site.")
    if "update_sample" in request.POST:
        services.start_sample_update()
        return redirect("setup")
    progress = services.get_setup_progress()
    form = SetupForm(request.POST if request.method == "POST" else None, progress.ratings)
    if form.is_valid():
        services.save_setup(**form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect("setup")
    return render(request, "operations/setup.html", {"form": form, "progress": progress})
