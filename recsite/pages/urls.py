from django.urls import path

from recsite.pages.views import about, film, home, members, onboarding, profile, year

urlpatterns = [
    path("", home.show_home, name="home"),
    path("films/<int:film_id>/", film.show_film, name="film"),
    path("films/<int:film_id>/ratings/", members.list_film_ratings, name="film-ratings"),
    path("members/", members.list_members, name="members"),
    path("members/@<str:username>/", members.show_member, name="member"),
    path("members/@<str:username>/favourites/", members.list_favorites, name="member-favorites"),
    path("members/@<str:username>/diary/", members.list_diary, name="member-diary"),
    path("members/@<str:username>/lists/", members.list_shared_lists, name="member-lists"),
    path("you/page/", members.show_own_page, name="your-page"),
    path("welcome/", onboarding.show_onboarding, name="welcome"),
    path("welcome/skip/", onboarding.skip_films, name="welcome-skip"),
    path("about/", about.show_about, name="about"),
    path("you/ratings/", profile.list_ratings, name="your-ratings"),
    path("you/year/", year.show_year, name="your-year"),
    path("you/taste/", profile.show_statistics, name="your-taste"),
    *(
        path(f"you/{kind}/", profile.list_flagged_films, {"kind": kind}, name=f"your-{kind}")
        for kind in profile.FLAG_PAGE_TEXTS
    ),
]
