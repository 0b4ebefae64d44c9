"""One module or subpackage for each file format, which defines its `Reader` as `READER`.

No list of them is kept: adding a file here adds the format, also to the command's help. Every run
of the command imports them all, so a reader imports a slow library inside the function that uses
it.
"""
