from django.contrib.auth import views as auth_views
from django.urls import path

from recsite.accounts import views

urlpatterns = [
    path("", views.edit_account, name="account"),
    path("signup/", views.sign_up, name="signup"),
    path("first-admin/<slug:code>/", views.create_first_admin, name="first-admin"),
    path("login/", auth_views.LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("logout/", auth_views.LogoutView.as_view(), name="logout"),
    path("password/", views.PasswordChangeView.as_view(), name="password_change"),
    path("reset/", views.PasswordResetView.as_view(), name="password_reset"),
    path(
        "reset/sent/",
        auth_views.PasswordResetDoneView.as_view(template_name="accounts/reset_sent.html"),
        name="password_reset_done",
    ),
    path("reset/<uidb64>/<token>/", views.PasswordResetConfirmView.as_view(), name="password_reset_confirm"),
    path("tokens/", views.manage_tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke-token"),
    path("delete/", views.delete_account, name="delete-account"),
]
