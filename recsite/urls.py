from django.contrib import admin
from django.urls import include, path
from django.utils.functional import lazy
from django.utils.text import format_lazy

from recsite.accounts.site_options import get_site_name
from recsite.api import api

admin.autodiscover()
admin.site.site_header = admin.site.site_title = format_lazy("{} admin", lazy(get_site_name, str)())

handler400 = "recsite.pages.views.errors.handle_bad_request"

urlpatterns = [
    path("", include("recsite.browse.urls")),
    path("", include("recsite.diary.urls")),
    path("", include("recsite.pages.urls")),
    path("", include("recommender.urls")),
    path("", include("search.urls")),
    path("", include("classifier.urls")),
    path("", include("recsite.clubs.urls")),
    path("", include("recsite.nights.urls")),
    path("", include("recsite.lists.urls")),
    path("", include("recsite.member_data.urls")),
    path("", include("recsite.posters.urls")),
    path("", include("recsite.operations.urls")),
    path("accounts/", include("recsite.accounts.urls")),
    path("api/v1/", api.urls),
    path("admin/", admin.site.urls),
]
