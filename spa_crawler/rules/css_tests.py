"""The XPath predicate for each simple CSS selector."""

import re
from string import ascii_lowercase, ascii_uppercase

_NOT_IN_NAME = re.compile(r"[^a-z0-9_.\-\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u3001-\ud7ff]")
_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
# HTML compares the values of these without regard to case.
_CASELESS = re.compile(
    "accept|accept-charset|align|charset|checked|color|dir|disabled|enctype|hreflang|http-equiv|lang|language|media"
    "|method|multiple|readonly|rel|rev|scope|selected|shape|target|type|valign"
)


def literal(text: str) -> str:
    if "'" not in text:
        return f"'{text}'"
    if '"' not in text:
        return f'"{text}"'
    return "concat('" + text.replace("'", "', \"'\", '") + "')"


def _lower(expression: str) -> str:
    return f"translate({expression}, '{ascii_uppercase}', '{ascii_lowercase}')"


def safe_name(name: str) -> str:
    """The name that an element or attribute has in a parsed page: `xlink:Href` is `xlink_href`."""
    return re.sub(r"^(?=[0-9.-])", "_", _NOT_IN_NAME.sub("_", name.lower()))


def attribute_node(name: str) -> str:
    return f"@{safe_name(name)}"


def attribute(name: str, operator: str, value: str, ignore_case: bool = False) -> str:
    node = text = attribute_node(name)
    if ignore_case or _CASELESS.fullmatch(name.lower()):
        text, value = _lower(node), value.translate(_LOWER)
    wanted = literal(value)
    if operator == "=":
        return f"{text}={wanted}" if value else f"{node}=''"
    if operator == "|=":
        return f"{node} and starts-with(concat({text}, '-'), {literal(value + '-')})"
    if not value or (operator == "~=" and re.search(r"[ \t\r\n\f]", value)):
        return "false()"
    if operator == "^=":
        return f"starts-with({text}, {wanted})"
    if operator == "$=":
        return f"substring({text}, string-length({node}) - {len(value) - 1})={wanted}"
    if operator == "*=":
        return f"contains({text}, {wanted})"
    # The cheap test first: it turns away nearly every element.
    return (
        f"contains({text}, {wanted}) and contains(concat(' ', normalize-space({text}), ' '), {literal(f' {value} ')})"
    )


def language(code: str) -> str:
    return f"ancestor-or-self::*[@lang][1][{attribute('lang', '|=', code)}]"


def position(kind: str, step: int, offset: int, tag: str, among: str = "") -> str:
    """:nth-child(step n + offset) and its kin."""
    axis = "following-sibling::" if "last" in kind else "preceding-sibling::"
    if kind.endswith("child"):
        return _counted(f"{axis}*[{among}]" if among else f"{axis}*", step, offset)
    if tag != "*":
        return _counted(axis + tag, step, offset)
    return _counted_by_own_name(axis, step, offset)


def _counted(siblings: str, step: int, offset: int) -> str:
    # Asking for the nth sibling stops there, where count() would walk a whole long list for each of its rows.
    at_least = f"{siblings}[{offset - 1}]" if offset > 1 else "true()"
    at_most = f"not({siblings}[{offset}])" if offset > 0 else "false()"
    if step == 0:
        return f"{at_least} and {at_most}" if offset > 1 else at_most
    bound = at_least if step > 0 else at_most
    return bound if abs(step) == 1 else f"{bound} and (count({siblings}) + {1 - offset}) mod {abs(step)} = 0"


def _counted_by_own_name(axis: str, step: int, offset: int) -> str:
    """XPath 1.0 cannot compare a sibling's name with the subject's, so each name of HTML and SVG gets a branch."""
    branches = " or ".join(f"self::{tag} and {_counted(axis + tag, step, offset)}" for tag in TAGS)
    known = f"contains(' {' '.join(TAGS)} ', concat(' ', name(), ' '))"
    # What is left are custom elements. They are counted together, which is exact unless several kinds are siblings.
    return f"({branches} or not({known}) and {_counted(f'{axis}*[not({known})]', step, offset)})"


TAGS = """
    div span p a li td tr th ul ol dl dt dd h1 h2 h3 h4 h5 h6 img section article aside header footer main nav abbr
    address area audio b base bdi bdo big blockquote body br button canvas caption center cite code col colgroup data
    datalist del details dfn dialog em embed fieldset figcaption figure font form head hgroup hr html i iframe input ins
    kbd label legend link map mark math menu meta meter noscript object optgroup option output picture pre progress q rp
    rt ruby s samp script search select slot small source strike strong style sub summary sup table tbody template
    textarea tfoot thead time title track tt u var video wbr svg g path circle ellipse line polygon polyline rect text
    tspan use defs symbol stop image
""".split()  # noqa: SIM905

_FIELD = "self::input or self::select or self::textarea"
_CONTROL = f"{_FIELD} or self::button or self::fieldset"
_IN_DISABLED_FIELDSET = (
    "ancestor-or-self::*[parent::fieldset[@disabled]][not(self::legend) or preceding-sibling::legend]"
)
_DISABLED = (
    f"({_CONTROL}) and (@disabled or {_IN_DISABLED_FIELDSET})"
    " or (self::option or self::optgroup) and (@disabled or parent::optgroup[@disabled] or ancestor::select[@disabled])"
)
_TICKABLE = f"self::input[{attribute('type', '=', 'checkbox')} or {attribute('type', '=', 'radio')}]"
_LINK = "(self::a or self::area) and @href"

STATES = {
    "root": "not(parent::*)",
    "empty": "not(* or text())",
    "link": _LINK,
    "any-link": _LINK,
    "checked": f"@checked and {_TICKABLE} or @selected and self::option",
    "disabled": _DISABLED,
    "enabled": f"({_CONTROL} or self::option or self::optgroup) and not({_DISABLED})",
    "required": f"@required and ({_FIELD})",
    "optional": f"not(@required) and ({_FIELD}) or self::button",
    "open": "@open and (self::details or self::dialog)",
}
