from typing import Any

import axes.admin  # noqa: F401  (registers the models that are unregistered below)
from axes.models import AccessFailureLog, AccessLog
from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.models import Group
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from recsite.accounts.forms import MemberChangeForm, MemberPasswordForm
from recsite.accounts.models import Invitation, User

PRIVILEGE_FIELDS = ("is_staff", "is_superuser", "groups", "user_permissions")

# django-axes is configured to write neither log, so their admin pages would always be empty.
admin.site.unregister([AccessLog, AccessFailureLog])
admin.site.unregister(Group)
admin.site.password_change_template = "accounts/admin_own_password.html"


@admin.register(User)
class MemberAdmin(UserAdmin):
    """`privacy` is in none of the fieldsets: only the member chooses it."""

    view_on_site = False  # only a named member has a page
    list_display = ["username", "email", "date_joined", "is_active", "is_staff"]
    form = MemberChangeForm
    change_password_form = MemberPasswordForm
    change_user_password_template = "accounts/admin_member_password.html"

    def has_change_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return super().has_change_permission(request, obj) and _can_manage_account(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return super().has_delete_permission(request, obj) and _can_manage_account(request, obj)

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> tuple[str, ...]:
        return () if request.user.is_superuser else PRIVILEGE_FIELDS

    def user_change_password(self, request: HttpRequest, id: str, form_url: str = "") -> HttpResponse:
        if request.method != "POST":
            return super().user_change_password(request, id, form_url)
        with transaction.atomic():  # for `User.is_last_admin`; Django opens one for its other forms only
            return super().user_change_password(request, id, form_url)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[Any, ...]:
        """The default would display private ratings, and deny the deletion because staff cannot delete ratings."""
        descriptions = [f"{member}, with their ratings, lists, imports and tokens" for member in objs]
        # The bulk action checks no permission per object, except through this set.
        missing_permissions = {"staff account" for member in objs if not self.has_delete_permission(request, member)}
        # A superuser must be demoted first, because the last-admin check is in `MemberChangeForm`.
        protected = [f"{member}: take away their superuser status first." for member in objs if member.is_superuser]
        return descriptions, {"users": len(descriptions)}, missing_permissions, protected


@admin.register(Group)
class SuperuserGroupAdmin(GroupAdmin):
    """A group grants permissions, so only a superuser may edit one."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_change_permission(self, request: HttpRequest, obj: Group | None = None) -> bool:
        return request.user.is_superuser

    def has_delete_permission(self, request: HttpRequest, obj: Group | None = None) -> bool:
        return request.user.is_superuser


@admin.register(Invitation)
class InvitationAdmin(admin.ModelAdmin):
    view_on_site = False

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        @admin.display(description="link")
        def render_link(invitation: Invitation) -> str:
            # Without RECSITE_URL, the link uses the request's host.
            return format_html('<a href="{0}">{0}</a>', request.build_absolute_uri(invitation.get_absolute_url()))

        return ["__str__", render_link, "remaining_uses", "expires_at"]


def _can_manage_account(request: HttpRequest, member: User | None) -> bool:
    """Setting an account's password or email address grants its permissions, so staff accounts need a superuser."""
    return request.user.is_superuser or member is None or not (member.is_staff or member.is_superuser)
