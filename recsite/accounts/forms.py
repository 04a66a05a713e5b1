from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.forms import AdminPasswordChangeForm, PasswordResetForm, UserChangeForm, UserCreationForm
from django.core.exceptions import ValidationError

from recsite.accounts.models import Token, User
from recsite.jobs.queue import enqueue_job

EMAIL_HELP_TEXTS = {"email": "Optional, and used only to reset your password."}
LAST_ADMIN_ERROR = "This is the only admin who can sign in. Make someone else an admin first."
PRIVACY_WIDGETS = {"privacy": forms.RadioSelect}


class EmailFieldMixin(forms.BaseForm):
    """Removes the `email` field unless `MAIL_IS_CONFIGURED`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)  # type: ignore[misc]
        if not settings.MAIL_IS_CONFIGURED:
            del self.fields["email"]


class PrivacyFieldMixin(forms.BaseForm):
    """Says who the members are, since they are the audience of the `named` level."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        audience = "Anybody can" if settings.ACCESS == "open" else "Anybody with an invitation can"
        self.fields["privacy"].help_text = (
            f"{audience} become a member of this site. You can lower your level at any time, and it acts at once. "
            "At every level, joining a club lets your ratings shape that club’s picks."
        )


class SignUpForm(EmailFieldMixin, PrivacyFieldMixin, UserCreationForm):
    field_order = ["username", "email", "password1", "password2", "privacy"]

    class Meta(UserCreationForm.Meta):
        model = User
        fields = ("username", "email", "privacy")
        widgets = PRIVACY_WIDGETS
        help_texts = EMAIL_HELP_TEXTS | {"username": "Letters, digits and @ . + - _"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].help_text = "Eight characters or more, and not a common one."
        self.fields["password2"].help_text = ""
        self.fields["privacy"].required = False

    def clean_privacy(self) -> str:
        return str(self.cleaned_data["privacy"] or User.Privacy.PRIVATE)


class PreferencesForm(EmailFieldMixin, PrivacyFieldMixin, forms.ModelForm):
    class Meta:
        model = User
        fields = ["email", "privacy"]
        widgets = PRIVACY_WIDGETS
        help_texts = EMAIL_HELP_TEXTS


class TokenForm(forms.ModelForm):
    class Meta:
        model = Token
        fields = ["name"]
        labels = {"name": "What it is for"}


class DeletionForm(forms.Form):
    password = forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"}))

    def __init__(self, member: User, *args: Any) -> None:
        super().__init__(*args)
        self.member = member

    def clean_password(self) -> None:
        if not self.member.check_password(self.cleaned_data["password"]):
            raise ValidationError("That is not your password.")


class ResetRequestForm(PasswordResetForm):
    def save(self, *args: Any, **kwargs: Any) -> None:
        """Django would send the mail here, with a link to the request's host."""
        for member in self.get_users(self.cleaned_data["email"]):
            enqueue_job("send_password_reset", member.pk)


class MemberChangeForm(UserChangeForm):
    """The admin's form for an account."""

    def clean(self) -> None:
        super().clean()
        loses_access = any(self.cleaned_data.get(flag) is False for flag in ("is_active", "is_staff", "is_superuser"))
        if loses_access and self.instance.is_last_admin():
            raise ValidationError(LAST_ADMIN_ERROR)


class MemberPasswordForm(AdminPasswordChangeForm):
    """The admin's form for setting or disabling an account's password."""

    def clean(self) -> None:
        super().clean()
        if not self.cleaned_data["set_usable_password"] and self.user.is_last_admin():
            self.add_error("usable_password", LAST_ADMIN_ERROR)  # the page shows no non-field errors
