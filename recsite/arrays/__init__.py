"""Array types, serialization and numerical routines that the engines share. Nothing here imports Django."""
