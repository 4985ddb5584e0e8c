"""Tasks and documents in files: a lab's own, our exports, and barkup-bench's."""

from graftbench.study.corpusfile.corpus import read_corpus, write_corpus
from graftbench.study.corpusfile.documents import read_documents

__all__ = ["read_corpus", "read_documents", "write_corpus"]
