from django.contrib.auth import views as auth
from django.urls import path

from hasr.accounts import views
from hasr.accounts.access import public, researchers_too

PASSWORD_PAGE = {"template_name": "accounts/password.html", "success_url": "/"}
set_password = auth.PasswordResetConfirmView.as_view(
    **PASSWORD_PAGE,
    post_reset_login=True,
    post_reset_login_backend="django.contrib.auth.backends.ModelBackend",
)

app_name = "accounts"
urlpatterns = [
    path("sign-in/", views.sign_in, name="sign_in"),
    path("sign-out/", researchers_too(auth.LogoutView.as_view()), name="sign_out"),
    path("password/", researchers_too(auth.PasswordChangeView.as_view(**PASSWORD_PAGE)), name="password"),
    path("password/<uidb64>/<token>/", public(set_password), name="set_password"),
    path("accounts/", views.account_list, name="list"),
    path("accounts/log/", views.change_log, name="log"),
    path("accounts/<int:pk>/", views.edit_account, name="edit"),
    path("accounts/<int:pk>/password-link/", views.reset_password, name="reset_password"),
]
