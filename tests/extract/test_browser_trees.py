"""A plain reply gives the same tree as the browser's snapshot of it."""

from lxml import etree

from spa_crawler.extract import Document
from spa_crawler.fetchers.protocol import Request
from spa_crawler.fetchers.stack import build_fetcher
from spa_crawler.rules import parse

SHADOW = "<template shadowrootmode=open>"
PAGES = {
    "tables": "<table>stray<tr><td>a<td><p>b<tr><th>c</table><table><col><caption>x<form><tr><td><input></table>",
    "misnesting": "<b>1<p>2</b>3</p><a href=x>4<div>5<a href=y>6</a></div>"
    "<h1><p>7</h1><ul><form><li>8</ul><p><div></div></p>",
    "raw text": "<noscript id=n><img src=x>&amp;</noscript><xmp><b></xmp><iframe><p></iframe><title>a<b></title>",
    "scripts": '<script type=x><!--<script></script>--><br></script><style id=s>a>b{content:"&"}</style><p>after',
    "plaintext": "<p><plaintext>a</plaintext><b>",
    "template": "<template><a href=x>t</a></template><table><template><tr><td>u</template></table>",
    "characters": '<p title="a\nb\tc&#13;<>&quot;">&nbsp;&copy &notit; \x01\x0c&#13;😀<!-- c -->d</p><pre>\n\nx</pre>',
    "names": '<o:p @click=a :b=c 1x=d é=e xml:lang=de "=f>g</o:p><br a:b><My-Tag xmlns=urn:x onX=1>h',
    "svg": "<svg viewBox='0 0 1 1'><clipPath/><a xlink:href=x><title>t</title></a><foreignObject><p>p</svg><math><mi>x",
    "open svg": "<svg><source name=a>b<link>c<g></g></svg><source>d",
    "forms": "<input><input type=password value=p><input type=checkbox checked><textarea>\na\n b</textarea>"
    "<input type=radio name=r checked><input type=radio name=r checked>"
    "<select><option disabled>a<option> b  c </select><select><option selected>a<option selected value=2>b</select>"
    "<select multiple><option>a</select>",
    "shadow roots": f"<x-a>{SHADOW}<h2><slot name=t>no</slot></h2><slot></slot><slot name=u>fallback</slot>"
    f"<x-b>{SHADOW}[<slot></slot>]</template><slot name=v></slot></x-b></template>"
    "light<b slot=t>title</b><i slot=none>unseen</i><u slot=v>deep</u></x-a>"
    "<div><template shadowrootmode=closed>closed</template>own</div>",
}


async def test_both_fetchers_give_one_tree(server):
    fetcher = build_fetcher(parse({"start": server.url}))
    trees = {"http": {}, "browser": {}}
    try:
        for number, (name, markup) in enumerate(PAGES.items()):
            server.html(f"/{number}", markup)
            for mode, found in trees.items():
                page = await fetcher.fetch(Request(f"{server.url}/{number}", mode=mode))
                found[name] = etree.tostring(Document(page).root, method="c14n").decode()
    finally:
        await fetcher.aclose()
    assert trees["http"] == trees["browser"]
