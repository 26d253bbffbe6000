"""A compiler's output stays text in every report."""

from html.parser import HTMLParser
from xml.etree import ElementTree

from markdown_it import MarkdownIt
from scale_suite import write_suite

NOISY_COMPILER = r"""
#!/bin/sh
case "$*" in *UNROLL*)
  printf 'x.cpp:1:1: error: </script><marquee>"a" & ]]> `b` {{report.css}} \033[31mred\001\377\n```\n<marquee>\n' >&2
  exit 1
esac
exec c++ "$@"
"""


def tags_in(markup):
    parser = HTMLParser()
    tags = []
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.feed(markup)
    return tags


def test_markup_control_codes_and_bad_utf8(kassay):
    write_suite(kassay)
    kassay.write("noisy", NOISY_COMPILER, executable=True)
    kassay.run("scale.yaml", "--compiler", "host=./noisy", status=1)
    reports = {
        name: (kassay.folder / "out" / name).read_text("utf-8") for name in ("junit.xml", "summary.md", "report.html")
    }
    for text in reports.values():
        assert "\x1b" not in text and "\x01" not in text
    failures = ElementTree.fromstring(reports["junit.xml"]).findall("testsuite/testcase/failure")
    assert len(failures) == 6 and '</script><marquee>"a" & ]]>' in failures[0].text
    summary = MarkdownIt().render(reports["summary.md"])
    assert "&lt;marquee&gt;" in summary and "marquee" not in tags_in(summary)
    assert "marquee" not in tags_in(reports["report.html"]) and tags_in(reports["report.html"]).count("script") == 3
    assert "{{report.css}}" in reports["report.html"]
