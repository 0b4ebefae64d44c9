"""One module for each output format, which defines its `Format` as `FORMAT`.

No list of them is kept: adding a file here adds the format to `--format`. Names come from the
user's files, so each format must keep them from being read as markup or code.
"""
