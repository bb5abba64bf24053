"""Runs the `python` blocks of the README and the docs.

The blocks of a page share their names and a scratch folder. One with `>>>` must print what it shows.
"""

import doctest
import re

import pytest
from conftest import REPOSITORY

BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")] if BLOCK.search(page.read_text())]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("data", "examples"):
        (tmp_path / folder).symlink_to(REPOSITORY / folder)
    text, names = page.read_text(), {}
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(1))
        examples = doctest.DocTestParser().get_doctest(block[1], {}, page.name, str(page), line)
        if examples.examples:
            examples.globs = names
            assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples, clear_globs=False).failed
        else:
            exec(compile("\n" * line + block[1], page, "exec"), names)
