"""From a file to examples, in three steps.

1. Parse. `text` opens and decodes, a module in `formats` gives rows, and `grid` finds a header.
2. Choose. `choice` says which columns are the text and the labels, and `examples` shapes them.
3. Check. `checks` stops a reading that does not look like examples.

`file` runs the three in turn.
"""
