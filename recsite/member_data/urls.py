from django.urls import path

from recsite.member_data import exports, views

urlpatterns = [
    path("import/feed/", views.update_feed, name="import-feed"),
    path("import/", views.list_or_create_imports, name="import"),
    path("import/<int:import_id>/", views.show_import, name="import-detail"),
    path("import/<int:import_id>/confirm/", views.confirm_import, name="import-confirm"),
    path("import/<int:import_id>/columns/", views.remap_preview, name="import-remap"),
    path("import/<int:import_id>/undo/", views.undo_import, name="import-undo"),
    path("import/<int:import_id>/forget/", views.delete_import, name="import-delete"),
    path("import/<int:import_id>/choose/", views.save_selections, name="import-select"),
    path("import/<int:import_id>/reject/", views.reject_match, name="import-reject"),
    path("import/<int:import_id>/add/", views.add_unmatched_films, name="import-add-films"),
    path(
        "export/recsite.zip",
        views.download_archive,
        {"file_prefix": "recsite", "build_archive": exports.build_native_archive},
        name="export-native",
    ),
    path(
        "export/letterboxd.zip",
        views.download_archive,
        {"file_prefix": "for-letterboxd", "build_archive": exports.build_letterboxd_archive},
        name="export-letterboxd",
    ),
    path("films/add/", views.add_film, name="add-film"),
]
