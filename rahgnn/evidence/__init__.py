"""Words, BM25 and graphs: tables in, a table of graphs out."""
