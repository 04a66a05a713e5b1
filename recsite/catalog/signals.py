from django.dispatch import Signal

# Sent after films are added or changed, so that higher layers can retry their unmatched rows.
catalog_changed = Signal()

# Sent inside the transaction of `merge_films`, with the film ids `kept` and `merged`. Every app with a foreign key to
# `Film` moves its rows in a `films_merged` receiver. The order of receivers is unspecified, so one that must read
# another app's rows before they move connects to `films_merging`.
films_merging = Signal()
films_merged = Signal()
