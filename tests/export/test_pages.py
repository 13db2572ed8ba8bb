from warcio.archiveiterator import ArchiveIterator

from spa_crawler.model import Page
from tests.export.samples import URL, Crawl, rules, write

RENDERED = Page(f"{URL}#/a", "<meta charset=latin1><p>é</p>".encode(), rendered=True, fetched_at=0)
LEGACY = Page(f"{URL}old", "<p>ж</p>".encode("cp1251"), headers={"content-type": "text/html; charset=windows-1251"})
API = Page(f"{URL}api", b'{"a": 1}', headers={"content-type": "application/ld+json"})


def pages(*paths, complete=True):
    return Crawl(complete, [Page(URL + path, f"<p>{number}</p>".encode()) for number, path in enumerate(paths)])


def test_saved_pages_open_in_the_right_encoding_and_name_their_url(tmp_path):
    write(f"{tmp_path}/", Crawl(pages=[RENDERED, LEGACY, API]))
    rendered, api, legacy = sorted(tmp_path.iterdir())
    assert rendered.read_text() == f"\ufeff<meta charset=latin1><p>é</p>\n<!-- saved from {URL}#/a -->\n"
    assert legacy.read_text().startswith("\ufeff<p>ж</p>")
    assert (rendered.suffix, api.suffix, api.read_bytes()) == (".html", ".json", API.body)


def test_file_names_neither_leave_the_folder_nor_collide(tmp_path):
    paths = ["", "a", "A", "a/", "a?", "a", "%2e%2e%2f%2e%2e%2fx", "#/../../x", "x" * 5000, "x" * 5001, "%00", "#/-->"]
    write(f"{tmp_path}/a/b/", pages(*paths))
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.parent for path in files} == {tmp_path / "a/b"}
    assert len({path.name.lower() for path in files}) == len(paths)
    assert all(path.read_text().count("-->") == 1 for path in files)


def test_only_our_own_stale_files_are_removed_and_only_after_a_complete_crawl(tmp_path):
    write(f"{tmp_path}/", pages("theirs"), rules("other"))
    (tmp_path / f"notes-{'0' * 24}.html").touch()
    foreign = set(tmp_path.iterdir())
    write(f"{tmp_path}/", pages("kept", "gone"))
    write(f"{tmp_path}/", pages("kept", complete=False))
    assert len(set(tmp_path.iterdir()) - foreign) == 2
    write(f"{tmp_path}/", pages("kept"))
    assert set(tmp_path.iterdir()) - set(tmp_path.glob("*-kept-*")) == foreign
    assert len(list(tmp_path.glob("*-kept-*"))) == 1


def test_warc_holds_replies_and_rendered_pages(tmp_path):
    headers = {"content-encoding": "gzip", "content-length": "3", "set-cookie": "s=1", "vary": "a\nb", "x": "é"}
    out = write(tmp_path / "o.warc.gz", Crawl(pages=[RENDERED, Page(URL, b"<p>plain</p>", 404, headers)]))
    with out.open("rb") as file:
        found = [(record, record.content_stream().read()) for record in ArchiveIterator(file, check_digests="raise")]
    assert [(record.rec_type, record.rec_headers["WARC-Target-URI"], body) for record, body in found[1:]] == [
        ("resource", RENDERED.url, RENDERED.body),
        ("response", URL, b"<p>plain</p>"),
    ]
    assert found[1][0].rec_headers["WARC-Date"] == "1970-01-01T00:00:00Z"
    reply = found[2][0].http_headers
    assert reply.statusline == "404 Not Found"
    assert (reply["vary"], reply["content-length"], reply["set-cookie"]) == ("a b", "12", None)
