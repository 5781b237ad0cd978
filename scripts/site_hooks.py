"""MkDocs hooks that bring the README, the changelog, the licence and the examples into the site."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[1]


def _read(name: str) -> str:
    return (ROOT / name).read_text(encoding="utf-8")


def on_config(config: MkDocsConfig) -> None:
    """Make the menu from the README's table of the manual, with a section for each row."""
    rows = re.findall(r"(?m)^\| (.+?) \|(.*\]\(docs/.*)$", _read("README.md").split("## Manual")[1])
    sections = [{topic: re.findall(r"\]\(docs/(.+?)\)", links)} for topic, links in rows]
    config.nav = [{"Home": "index.md"}, *sections, {"About": ["CHANGELOG.md", "licence.md"]}]


def on_files(files: Files, config: MkDocsConfig) -> None:
    pages = {
        "index.md": _read("README.md"),
        "CHANGELOG.md": _read("CHANGELOG.md"),
        "licence.md": f"# Licence\n\n```text\n{_read('LICENSE')}\n```",
    }
    for name, text in pages.items():
        content = text.replace("](docs/", "](").replace("](LICENSE)", "](licence.md)")
        files.append(File.generated(config, name, content=content))
    for path in sorted(ROOT.glob("examples/**/*.py")):
        name = path.relative_to(ROOT).as_posix()
        files.append(File.generated(config, name, abs_src_path=str(path)))


def on_page_markdown(markdown: str, **_: object) -> str:
    """Point links to files that lie above the docs at their copies in the site."""
    markdown = markdown.replace("../examples/", "examples/")
    return markdown.replace("../README.md", "index.md").replace("../CHANGELOG.md", "CHANGELOG.md")


def on_page_content(html: str, page: Page, **_: object) -> str:
    """Point a notebook's links at the site's pages, which MkDocs does only for Markdown."""
    if not page.file.src_uri.endswith(".ipynb"):
        return html
    return re.sub(r'(href="[\w./-]+)\.md', r"\1.html", html.replace("../README.md", "index.md"))
