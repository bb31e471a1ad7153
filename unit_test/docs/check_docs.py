#!/usr/bin/env python3
"""Checks the manual's links, its excerpts of the examples, and the form of its reference."""

import re
import textwrap
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
PARTS = ["Signature", "Formula", "Shapes and types", "Example", "Errors"]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings}


def excerpts(page):
    return re.findall(r"<!-- from (\S+) -->\n```cpp\n(.*?)```", page.read_text(), re.DOTALL)


class Manual(unittest.TestCase):
    def test_every_link_leads_somewhere_and_every_page_is_linked(self):
        reached = {ROOT / "README.md"}
        for page in PAGES:
            for link in links(page):
                if link.startswith("https://"):
                    continue
                path, _, anchor = link.partition("#")
                target = (page.parent / path).resolve() if path else page
                if target != page:
                    reached.add(target)
                with self.subTest(page=str(page.relative_to(ROOT)), link=link):
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))
        self.assertEqual(set(PAGES) - reached, set())

    def test_excerpts_are_in_their_examples(self):
        found = [excerpt for page in PAGES for excerpt in excerpts(page)]
        self.assertTrue(found)
        for source, code in found:
            text = (ROOT / source).read_text()
            self.assertTrue(code in text or textwrap.indent(code, "  ") in text, code)

    def test_the_tutorial_shows_its_whole_program(self):
        shown = "\n".join(code for _, code in excerpts(ROOT / "docs/tutorial.md"))
        program = (ROOT / "example/tutorial.cpp").read_text()
        self.assertEqual(shown, program[program.index("#include") :])

    def test_every_operator_has_the_same_parts(self):
        operators = 0
        for page in ROOT.glob("docs/reference/*.md"):
            for section in prose(page).split("\n## "):
                found = re.findall(rf"^\*\*({'|'.join(PARTS)})\b", section, re.MULTILINE)
                operators += bool(found)
                self.assertIn(found, ([], PARTS), section.partition("\n")[0])
        self.assertGreater(operators, 0)


if __name__ == "__main__":
    unittest.main()
