"""Documents as an application stores them. One mechanism, driven by a declared DocumentFormat, serves all.

A node of such a document keeps its whole stored object as `attributes`, with each list of children
emptied. So key order, unknown fields and the difference between an empty list and none all survive.
"""
