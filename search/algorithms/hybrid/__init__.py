"""The default method, `best`: hybrid retrieval that combines BM25F, title matching and embedding similarity."""
