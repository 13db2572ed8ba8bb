"""Runs the examples of docs/python.md."""

import re
from pathlib import Path

import spa_crawler
from spa_crawler import demo

ROOT = Path(__file__).parents[2]
PDF = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 50]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 39>> stream
BT /F 12 Tf 9 9 Td (Descale me) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
startxref
0
%%EOF"""


def test_the_examples_run(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "configs").mkdir()
    names = {}
    with demo.serving() as origin:

        def read(path):
            return (ROOT / path).read_text().replace(f"http://{demo.HOST}:{demo.PORT}", origin)

        for config in ("configs/shop.yaml", "configs/plain-html.yaml"):
            (tmp_path / config).write_text(read(config))
        for example in re.findall(r"```python\n(.*?)```", read("docs/python.md"), re.DOTALL):
            exec(compile(example, "docs/python.md", "exec", dont_inherit=True), names)

    server.file("/manual.pdf", PDF, "application/pdf")
    rules = [{"name": "manual", "fields": {"text": {"json": "text"}}}]
    for fetch in ("http", "browser"):
        config = {"start": f"{server.url}/manual.pdf", "fetch": fetch, "rules": rules}
        assert [record["text"] for record in spa_crawler.crawl(config, plugins=[names["Pdf"]])] == ["Descale me"]
