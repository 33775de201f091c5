"""One module for each file format. Each gives cells under the file's own headers, and knows nothing of tables."""
