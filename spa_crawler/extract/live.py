"""What a browser adds to parsed markup with no script: declarative shadow roots, and the state of form controls."""

from spa_crawler.extract.trees import Element

_Node = Element | str
_FILLED = "slot.filled"


def bring_to_life(root: Element) -> None:
    found = list(root.iter("template", "select", "textarea", "input"))
    radios: dict[tuple[Element | None, str | None], Element] = {}
    for element in found:
        if element.tag == "select":
            _select(element)
        elif element.tag == "textarea":
            element.set("value", element.text or "")
        elif element.tag == "input":
            _input(element, radios)
    for element in reversed(found):  # Inner roots first, so that an outer one fills only its own slots.
        if element.tag == "template":
            _template(element)
    for slot in list(root.iter(_FILLED)) if found else ():
        slot.tag = "slot"


def _input(control: Element, radios: dict[tuple[Element | None, str | None], Element]) -> None:
    kind = control.get("type", "").lower()
    if kind == "password":
        control.attrib.pop("value", "")
    elif kind not in ("checkbox", "radio"):
        control.set("value", control.get("value", ""))
    if kind not in ("checkbox", "radio") or control.get("checked") is None:
        return
    control.set("checked", "checked")
    if kind == "radio" and control.get("name"):
        group = (next(control.iterancestors("form"), None), control.get("name"))
        if group in radios:
            del radios[group].attrib["checked"]
        radios[group] = control


def _select(select: Element) -> None:
    options = list(select.iter("option"))
    chosen = [option for option in options if option.get("selected") is not None]
    if select.get("multiple") is None:
        for option in chosen[:-1]:
            del option.attrib["selected"]
        chosen = chosen[-1:]
        if not chosen and select.get("size", "1") in ("", "0", "1"):
            chosen = [option for option in options if not _disabled(option)][:1]
    for option in chosen:
        option.set("selected", "selected")
    select.set("value", _value(chosen[0]) if chosen else "")


def _disabled(option: Element) -> bool:
    return any(element.get("disabled") is not None for element in (option, *option.iterancestors("optgroup")))


def _value(option: Element) -> str:
    return option.get("value", " ".join("".join(option.itertext()).split()))


def _template(template: Element) -> None:
    host = template.getparent()
    if host is None:
        return
    content = _take_nodes(template)  # A template's content is no part of the page.
    mode = template.get("shadowrootmode", "").lower()
    if mode == "closed":
        _put_nodes(host, [node for node in _take_nodes(host) if node is not template])
    if mode != "open":
        return
    light: dict[str, list[_Node]] = {}
    for node in _take_nodes(host):
        if node is not template:
            light.setdefault("" if isinstance(node, str) else node.get("slot", ""), []).append(node)
    _put_nodes(host, content)
    for slot in list(host.iter("slot")):
        if assigned := light.pop(slot.get("name", ""), None):
            _take_nodes(slot)
            _put_nodes(slot, assigned)
        slot.tag = _FILLED
    unplaced = (node for nodes in light.values() for node in nodes if not isinstance(node, str))
    host.extend(node for node in unplaced if node.tag == "script")  # Never drawn, but it may hold data.


def _take_nodes(element: Element) -> list[_Node]:
    nodes: list[_Node] = [element.text or ""]
    element.text = None
    for child in list(element):
        nodes += [child, child.tail or ""]
        child.tail = None
        element.remove(child)
    return [node for node in nodes if node != ""]


def _put_nodes(element: Element, nodes: list[_Node]) -> None:
    last = None
    for node in nodes:
        if not isinstance(node, str):
            element.append(last := node)
        elif last is None:
            element.text = (element.text or "") + node
        else:
            last.tail = (last.tail or "") + node
