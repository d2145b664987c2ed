"""Links and forms used over plain HTTP, for tests that need no script and no layout."""

import secrets
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

_VOID = {"area", "br", "col", "hr", "img", "input", "link", "meta", "source", "wbr"}


class _Parser(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tree = TreeBuilder()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tree.start(tag, {name: value or "" for name, value in attributes})
        if tag in _VOID:
            self.tree.end(tag)

    def handle_endtag(self, tag):
        if tag not in _VOID:
            self.tree.end(tag)

    def handle_data(self, data):
        self.tree.data(data)


def text_of(element):
    return " ".join("".join(element.itertext()).split())


def _filled_in(form, typed):
    """What a browser would send. A choice is typed as its value or as its text."""
    fields = {}
    for field in form.iterfind(".//*[@name]"):
        name = field.get("name")
        is_ticked = "checked" in field.attrib or typed.get(name, "") == field.get("value")
        is_unticked = field.get("type") in ("checkbox", "radio") and not is_ticked
        if field.tag == "select":
            options = list(field.iter("option"))
            if name in typed:
                [option] = [o for o in options if typed[name] in (o.get("value"), text_of(o))]
            else:
                option = next((o for o in options if "selected" in o.attrib), options[0])
            fields[name] = option.get("value", text_of(option))
        elif field.tag in ("input", "textarea") and not is_unticked:
            fields[name] = typed.get(name, field.get("value", ""))
    assert set(typed) <= set(fields), "the form has no such field"
    return fields


class PlainTab:
    """Parts of the page are named by ElementTree's paths."""

    def __init__(self, person):
        self.person = person

    async def goto(self, path):
        self._show((await self.person.get(path)).raise_for_status())
        return self

    def all(self, path):
        return self._page.findall(f".//{path}")

    def texts(self, path):
        return [text_of(each) for each in self.all(path)]

    def text(self, element_id):
        [text] = self.texts(f"*[@id='{element_id}']")
        return text

    def value(self, name):
        [field] = self.all(f"input[@name='{name}']")
        return field.get("value")

    @property
    def told(self):
        return " ".join(self.texts("p[@class='notice']"))

    @property
    def mistake(self):
        return " ".join(self.texts("p[@class='error lead']"))

    async def follow(self, text, within="body"):
        [link] = [each for each in self.all(f"{within}//a") if text_of(each) == text]
        await self.goto(self.url.join(link.get("href")))

    async def send(self, ending, within="body", **typed):
        """Sends the form whose action ends so, or that has a field of that name."""
        response = await self._sent(ending, within, typed)
        # A mistake in a page's filters comes back on that page.
        self._show(response if response.request.method == "GET" else response.raise_for_status())

    async def question(self, ending, **typed):
        """What the page's script would ask before this form acts."""
        response = await self._sent(ending, "body", typed, accept="application/json", confirmed="")
        question = response.raise_for_status().json()["question"]
        return text_of(_Parser(f"<dialog>{question}</dialog>").tree.close())

    async def confirm(self, ending, **typed):
        """Sends a form that must ask first, says yes, and gives the question."""
        question = await self.question(ending, **typed)
        await self.send(ending, **typed)
        return question

    async def refusal(self, ending, within="body", **typed):
        """Sends a form that must be refused, and gives the reason. The page stays."""
        response = await self._sent(ending, within, typed, accept="application/json")
        assert response.is_client_error, response.text
        # As the page's script does, since a refusal uses the id up.
        for field in self.all("input[@name='request_id']"):
            field.set("value", secrets.token_hex(12))
        return response.json()["error"]

    async def _sent(self, ending, within, typed, accept="text/html", confirmed="yes"):
        [form] = [
            each
            for each in self.all(f"{within}//form")
            if each.get("action", "").endswith(ending) or each.findall(f".//*[@name='{ending}']")
        ]
        url, fields = self.url.join(form.get("action", "")), _filled_in(form, typed)
        if form.get("method") == "post":
            fields |= {"confirmed": confirmed}
            return await self.person.post(url, data=fields, headers={"accept": accept})
        return await self.person.get(url, params=fields)

    def _show(self, response):
        self.url, self._page = response.url, _Parser(response.text).tree.close()
