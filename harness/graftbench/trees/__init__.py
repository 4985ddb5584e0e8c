"""Typed trees: the grammar, both formats, patches, tools, views, search and comparison."""
