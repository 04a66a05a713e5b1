"""The attribution and license of each known source, stored with its data and shown before a download."""

GROUPLENS = "GroupLens Research (Harper and Konstan, 2015). For research; commercial use needs their permission."
CMU = "CC BY-SA. From Wikipedia, collected by Bamman, O'Connor and Smith (2013)."
WIKIPEDIA = "CC BY-SA. From Wikipedia, collected by Peter Rust."
WIKIPEDIA_POSTERS = "That covers the text only: most of the posters that it links to are copyrighted, and not licensed."
TMDB = "By TMDB's contributors. TMDB's terms restrict reuse."
