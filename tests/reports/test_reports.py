import csv
from html.parser import HTMLParser

from rich.console import Console
from toys import TABLE, Keywords

import feint
from feint.reports.insights import Insights
from feint.reports.terminal import print_report

TEXTS = [
    "<img src=x onerror=alert(1)> good </script><b>",
    '=HYPERLINK("x") good [[x]],\nand more',
    "[/red] good \x1b[2J \N{RIGHT-TO-LEFT OVERRIDE} \ud83d",
    "'tis good",
]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        assert not {"src", "href", "onerror"} & dict(attributes).keys()

    def handle_data(self, data):
        self.text += data


def test_texts_stay_text_in_the_page(tmp_path):
    feint.attack(Keywords(), TEXTS, threat=feint.Threat.from_table(TABLE, name="<i>"), out=tmp_path)
    page = Page(tmp_path / "report.html")
    assert "<img src=x onerror=alert(1)>" in page.text
    assert (page.tags.count("script"), page.tags.count("ins"), page.tags.count("i")) == (1, 4, 0)


def test_texts_stay_text_in_a_spreadsheet(tmp_path):
    feint.report(feint.attack(Keywords(), TEXTS, threat=TABLE), csv=tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    assert [rows[i]["original"].removeprefix("'") for i in (0, 1, 3)] == [TEXTS[i] for i in (0, 1, 3)]


def test_texts_stay_text_in_a_terminal():
    console = Console(color_system=None, width=200)
    with console.capture() as captured:
        print_report(feint.attack(Keywords(), TEXTS[2:], threat=TABLE), console)
    assert "[/red] [-good-]{+" in captured.get()
    assert "‹001B›[2J ‹202E›" in captured.get()


def test_insights_count_rows_and_words():
    run = feint.attack(Keywords(), [("a good film", 1), ("so Good", 1), ("bad film", 0)], threat=TABLE)
    insights = Insights(run, examples=1)
    assert [word[:2] for word in insights.weak_words(5)] == [("good", 2)]
    assert insights.breakdowns()["Class"] == [("0", 0, 1), ("1", 2, 2)]
    assert (sum(insights.found_within("table")), len(insights.examples["table"])) == (2, 1)
