"""The pages that the accessibility and layout tests visit."""

VISITOR_PATHS = [
    "/",
    "/accounts/login/",
    "/accounts/signup/",
    "/accounts/reset/",
    "/about/",
    "/nowhere/",
    "/films/?page=x",
]
MEMBER_PATHS = [
    *("/", "/welcome/", "/films/?director=Steven+Spielberg", "/films/1/", "/films/add/", "/classify/"),
    *("/recommendations/", "/recommendations/working/1/", "/people/", "/raters/15/"),
    *("/search/?q=shark", "/search/?q=shark&method=tfidf", "/search/?q=qqqzzz"),
    *("/you/ratings/", "/you/watchlist/", "/you/taste/", "/import/"),
    *("/clubs/", "/clubs/new/"),
    *("/you/lists/", "/lists/new/", "/films/1/lists/", "/directors/"),
    "/recommendations/?genre=Crime&sequels=on&method=pearson&year_from=2000&year_to=1990",
    *("/you/diary/", "/you/liked/", "/you/year/", "/films/1/log/"),
    *("/members/", "/you/page/", "/you/diary/privacy/"),
    *("/accounts/", "/accounts/password/", "/accounts/tokens/", "/accounts/delete/"),
]
