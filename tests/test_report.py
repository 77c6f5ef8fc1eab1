import subprocess
import sys
from base64 import b64decode
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

import cluster_ext as ce
from tests.samples import B, R

NAMES = ["$x$", "<b>bold</b>", "</style><script>", "{{ 7 * 7 }}", '"><img src=x>', "価格 & más"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.sources = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data)

    def text_in_plots(self):
        plots = [
            b64decode(s.removeprefix("data:image/svg+xml;base64,"), validate=True)
            for s in self.sources
        ]
        return {
            node.text for svg in plots for node in ElementTree.fromstring(svg).findall(".//{*}text")
        }


def test_names_stay_text_in_a_self_contained_page(tmp_path):
    frame = pd.DataFrame(B[::2, :6], [f"<u>{i}\x01" for i in range(50)], NAMES)
    frame["<em>kind"] = ["<s>a", "b"] * 25
    result = ce.analyze(frame, n_resamples=19, n_splits=2)
    result.to_html(tmp_path / "report.html", title="<em>Title")
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert not page.tags & {"script", "u", "em", "s", "link"}
    assert {*NAMES, "<s>a", "<em>Title", *result.decisions.values()} <= set(page.text)
    assert len(page.sources) == 7 and set(NAMES) <= page.text_in_plots()

    notebook = Page(result._repr_html_())
    assert "html" not in notebook.tags and result.verdict in notebook.text


def test_a_report_of_one_cluster_repeats_exactly():
    result = ce.analyze(R(0).random((30, 1)), method="kmeans", n_resamples=19)
    assert "no significant structure" in (page := result.to_html())
    assert page == result.to_html()


def test_quickstart_needs_only_the_plot_extra(tmp_path, child_environment):
    code = (  # a new process, in which no lazy import has been resolved
        "import runpy, sys;"
        "sys.modules.update(sklearn=None, polars=None, dask=None, networkx=None);"
        "runpy.run_path(sys.argv[1])"
    )
    script = Path(__file__).parents[1] / "docs/examples/quickstart.py"
    command = [sys.executable, "-W", "error", "-c", code, script]
    printed = subprocess.check_output(command, cwd=tmp_path, env=child_environment, text=True)
    assert "setosa" in printed and printed.count("same answer") == 3
    assert "setosa" in Page((tmp_path / "cluster_report.html").read_text("utf-8")).text
