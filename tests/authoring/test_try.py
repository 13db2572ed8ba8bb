import json
import signal

import yaml

from spa_crawler import parse
from tests.engine.crawling import crawl


def line_of(run, name):
    return next(line for line in run.stderr.splitlines() if line.startswith(f"  {name} "))


def test_each_empty_field_is_explained(cli, server):
    server.html("/", "<h1>Teas</h1><li><b class=name-long>Sencha</b><i></i><u>dear</u></li><iframe id=ad src=/ad>")
    server.html("/ad", "<body><script>document.body.innerHTML = '<p class=offer>Half price</p>'</script>")
    fields = {"near": ".name", "outside": "h1", "framed": ".offer", "blank": "i", "fine": "b"}
    fields["price"] = {"css": "u", "type": "number"}
    run = cli("try", cli.config(start=server.url, rules=[{"name": "tea", "each": "li", "fields": fields}]), "/")
    assert run.returncode == 1
    reasons = {"near": ".name-long", "outside": "from: page", "framed": "frame: '#ad'", "blank": "no text"}
    for name, reason in (reasons | {"price": "not a number", "fine": "1 match"}).items():
        assert reason in line_of(run, name)


async def test_the_page_s_own_call_is_offered_as_a_rule_that_works(cli, server):
    for number in (7, 8):
        script = f"""fetch('/api/teas/{number}').then(r => r.json()).then(d =>
            document.body.innerHTML = `<h1>${{d.tea.title}}</h1>` + d.notes.map(n => `<li>${{n.text}}`).join(''))"""
        server.html(f"/tea/{number}", f"<body><script>{script}</script>")
        server.json(
            f"/api/teas/{number}", {"tea": {"title": f"Tea {number}"}, "notes": [{"text": "grassy"}]}, delay=0.2
        )
    rule = {"name": "tea", "match": "/tea/*", "fields": {"name": "h1", "notes": {"css": "li", "many": True}}}
    run = cli("try", cli.config(start=server.url, rules=[rule]), "/tea/7", "--screenshot", "seen.png")
    assert (run.returncode, json.loads(run.stdout)["name"]) == (0, "Tea 7")
    assert "/api/teas/" in run.stderr.partition("Waited for")[2].partition("\n")[0]
    assert "Plain HTTP does not" in run.stderr
    assert (cli.folder / "seen.png").read_bytes().startswith(b"\x89PNG")
    pasted = yaml.safe_load(run.stderr.partition("To paste:")[2].partition("Saved")[0])
    [record] = (await crawl(parse({"start": f"{server.url}/tea/8", "rules": pasted}))).records
    assert (record["name"], record["notes"], server.asked("/tea/8")) == ("Tea 8", ["grassy"], [])


def test_links_and_plain_http(cli, server):
    server.html("/", "<h1>Home</h1><p><a href=/a>a</a><a href=/no>b</a><a href=/out>c</a></p><a href=/other>d</a>")
    server.file("/robots.txt", "User-agent: *\nDisallow: /no", "text/plain")
    rules = [{"name": "home", "fields": {"name": "h1"}, "follow": "p a"}]
    said = cli("try", cli.config(start=server.url, scope={"deny": "/out"}, rules=rules), server.url).stderr
    for fate, path in {"kept": "/a", "robots.txt": "/no", "out of scope": "/out", "`follow`": "/other"}.items():
        assert f"{fate}: {server.url}{path}\n" in said
    assert "fetch: http" in said


def test_watch_reads_the_same_page_again_and_outlives_a_mistake(cli, server):
    server.html("/", "<h1>One</h1><h2>Two</h2>")

    def save(selector):
        return cli.config(start=server.url, fetch="http", rules=[{"name": "home", "fields": {"name": selector}}])

    process = cli.start("try", save("h1"), "/", "--watch")
    assert json.loads(process.stdout.readline())["name"] == "One"
    save("h1[[")
    assert any("h1[[" in line for line in process.stderr)
    save("h2")
    assert json.loads(process.stdout.readline())["name"] == "Two"
    process.send_signal(signal.SIGINT)
    assert (process.wait(20), len(server.seen)) == (130, 2)
