from tests.study.conftest import lab, plain_git

__all__ = ["lab", "plain_git"]
