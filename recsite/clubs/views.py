"""The pages of clubs and pairs."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from recsite.accounts.auth import MemberRequest
from recsite.accounts.invitations import can_sign_up
from recsite.clubs import queries, services
from recsite.clubs.access import get_membership_or_404
from recsite.clubs.forms import ClubForm, PairForm
from recsite.clubs.models import Club
from recsite.clubs.signups import describe_sign_ups
from recsite.ratings.models import Rating

allow_form = require_http_methods(["GET", "HEAD", "POST"])


@require_safe
@login_required
def list_clubs(request: MemberRequest) -> HttpResponse:
    memberships = list(queries.get_own_memberships(request.user.pk))
    context = {
        "rows": [(row, queries.format_club_title(row.club, row.partner_name)) for row in memberships],
        "last_known_club_id": max((row.club_id for row in memberships), default=0),
    }
    return render(request, "clubs/index.html", context)


@allow_form
@login_required
def create_club(request: MemberRequest) -> HttpResponse:
    form = ClubForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            return _redirect_to_club(services.create_club(request.user, form.cleaned_data["name"])[0])
        except ValidationError as error:
            form.add_error(None, error)
    return render(request, "clubs/new.html", {"form": form, "heading": "Start a club", "action": "Start it"})


@require_POST
@login_required
def create_pair(request: MemberRequest) -> HttpResponse:
    form = PairForm(request.POST)
    try:
        pair, _ = services.create_pair(request.user, **(form.cleaned_data if form.is_valid() else {}))
    except ValidationError as error:
        messages.error(request, error.messages[0])
        return _redirect_to_index()
    return _redirect_to_club(pair)


@allow_form
def join_club(request: HttpRequest) -> HttpResponse:
    """Visitors may read this page, on a private site too: the code in its URL is their credential."""
    code, error = request.GET.get("invitation", ""), ""
    try:
        club = services.get_invited_club_or_404(code, request.user.pk)
        if services.has_member(club, request.user.pk):
            return _redirect_to_club(club)
        if request.method == "POST":
            if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            club, is_new = services.join_club(request.user, code)
            if is_new and not club.is_pair:
                messages.success(request, f"Welcome to {club.name}.")
            return _redirect_to_club(club)
    except Http404:
        return render(request, "clubs/invalid_link.html", status=404)
    except ValidationError as invalid:
        error = invalid.messages[0]
    context = {
        "club": club,
        "partner_name": queries.get_partner_name(club, request.user.pk),
        "is_full": services.is_full(club),
        "can_sign_up": can_sign_up(club.invitation_code),
        "next_query": "?" + urlencode({"next": request.get_full_path()}),
        "error": error,
    }
    return render(request, "clubs/join.html", context)


@require_safe
@login_required
def show_club(request: MemberRequest, club_id: int) -> HttpResponse:
    context = _build_context(request, club_id)
    club = context["club"]
    context["memberships"] = memberships = list(queries.get_memberships(club))
    context["has_ratings"] = Rating.objects.filter(rater__member=request.user).exists()
    if url := queries.get_visible_invitation_url(context["membership"], len(memberships)):
        context |= {"invitation_url": request.build_absolute_uri(url), "sign_up_terms": describe_sign_ups(club)}
    return render(request, "clubs/club.html", context)


@allow_form
@login_required
def edit_club(request: MemberRequest, club_id: int) -> HttpResponse:
    club = get_membership_or_404(request.user.pk, club_id, organizer_only=True).club
    if club.is_pair:
        return _redirect_to_club(club)
    form = ClubForm(request.POST if request.method == "POST" else None, initial={"name": club.name})
    if form.is_valid():
        try:
            services.rename_club(club, form.cleaned_data["name"])
            return _redirect_to_club(club)
        except ValidationError as error:
            form.add_error(None, error)
    context = {"form": form, "club": club, "heading": "Edit the club", "action": "Save"}
    return render(request, "clubs/edit.html", context)


@allow_form
@login_required
def delete_club(request: MemberRequest, club_id: int) -> HttpResponse:
    if request.method != "POST":
        return render(request, "clubs/delete.html", _build_context(request, club_id, organizer_only=True))
    if request.user.memberships.filter(club__pk=club_id).exists():
        get_membership_or_404(request.user.pk, club_id, organizer_only=True).club.delete()
        messages.success(request, "The club is deleted.")
    return _redirect_to_index()


@allow_form
@login_required
def leave_club(request: MemberRequest, club_id: int) -> HttpResponse:
    if request.method != "POST":
        context = _build_context(request, club_id)
        others = context["club"].memberships.exclude(member=request.user)
        context |= {"has_others": others.exists(), "has_other_organizer": others.filter(is_organizer=True).exists()}
        return render(request, "clubs/leave.html", context)
    if services.leave_club(request.user, club_id):
        messages.success(request, "Done. Your films no longer shape those picks.")
    return _redirect_to_index()


@require_POST
@login_required
def reset_invitation(request: MemberRequest, club_id: int) -> HttpResponse:
    club = get_membership_or_404(request.user.pk, club_id, organizer_only=True).club
    services.reset_invitation(club)
    messages.success(request, "Here is a new link. The old one no longer works.")
    return _redirect_to_club(club)


@allow_form
@login_required
def edit_membership(request: MemberRequest, club_id: int, membership_id: int) -> HttpResponse:
    """Promote, demote or remove a member. A button sends the role to have, so that a repeated submit acts once."""
    club = get_membership_or_404(request.user.pk, club_id, organizer_only=True).club
    if club.is_pair or not (target := queries.get_memberships(club).filter(pk=membership_id).first()):
        return _redirect_to_club(club)
    error = ""
    try:
        if "remove" in request.POST:
            services.remove_member(target)
            if target.member == request.user:
                return _redirect_to_index()
            messages.success(request, f"{target.member} is removed, and the club has a new invitation link.")
            return _redirect_to_club(club)
        if (role := request.POST.get("role")) in ("organizer", "member"):
            services.set_organizer(target, is_organizer=role == "organizer")
            return _redirect_to_club(club)
    except ValidationError as invalid:
        error = invalid.messages[0]
    context = {"club": club, "target": target, "heading": target.member.username, "error": error}
    return render(request, "clubs/membership.html", context)


def _build_context(request: MemberRequest, club_id: int, *, organizer_only: bool = False) -> dict[str, Any]:
    membership = get_membership_or_404(request.user.pk, club_id, organizer_only=organizer_only)
    partner_name = queries.get_partner_name(membership.club, request.user.pk)
    return {
        "membership": membership,
        "club": membership.club,
        "partner_name": partner_name,
        "club_title": queries.format_club_title(membership.club, partner_name),
    }


def _redirect_to_club(club: Club) -> HttpResponse:
    return HttpResponseRedirect(club.get_absolute_url(), status=303)


def _redirect_to_index() -> HttpResponse:
    return HttpResponseRedirect(reverse("clubs"), status=303)
