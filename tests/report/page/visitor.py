"""Someone at the page, with a screen, a theme and one means of input."""

from typing import NamedTuple

DESKTOP, PHONE = 1280, 375


class Way(NamedTuple):
    width: int
    theme: str
    hand: str

    def __str__(self):
        return f"{self.width}px-{self.theme}-{self.hand}"


VISITORS = (Way(DESKTOP, "light", "mouse"), Way(PHONE, "dark", "touch"), Way(DESKTOP, "dark", "keyboard"))
SCREENS = [Way(width, theme, "mouse") for width in (DESKTOP, PHONE) for theme in ("light", "dark")]

_RESET = """async () => {
  if (location.hash) await new Promise((done) => {
    addEventListener("hashchange", done, { once: true });
    location.hash = "";
  });
  document.querySelector(":popover-open")?.hidePopover();
  document.querySelector("#filtering").open = false;
}"""


class Visitor:
    def __init__(self, page, way):
        self.page, self.way = page, way
        page.bring_to_front()
        page.set_viewport_size({"width": way.width, "height": 800})
        page.emulate_media(media="screen", color_scheme=way.theme)
        page.evaluate(_RESET)

    def use(self, target):
        """Clicks, taps, or tabs to it and presses Enter."""
        target = self.page.locator(target).first if isinstance(target, str) else target
        if self.way.hand == "keyboard":
            self._tab_to(target)
            self.press("Space" if target.get_attribute("type") == "checkbox" else "Enter")
            return
        target.click() if self.way.hand == "mouse" else target.tap()
        self.settle()

    def type(self, selector, text):
        self._tab_to(self.page.locator(selector))
        self.page.keyboard.insert_text(text)
        self.settle()

    def select(self, selector, text):
        if self.way.hand == "keyboard":
            self._tab_to(self.page.locator(selector))
            self.page.keyboard.type(text)
        else:
            self.page.select_option(selector, text)
        self.settle()

    def press(self, key):
        self.page.keyboard.press(key)
        self.settle()

    def back(self):
        self.page.go_back()
        self.settle()

    def settle(self):
        self.page.locator("dialog[open][aria-busy=true]").wait_for(state="detached")

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.page.locator(selector).all_text_contents()]

    def text(self, selector):
        return self.texts(selector)[0]

    def _tab_to(self, target):
        """From the stop before it, which shows that it is one."""
        target.focus()
        self.page.keyboard.press("Shift+Tab")
        self.page.keyboard.press("Tab")
        assert target.evaluate("(target) => target.matches(':focus-visible')")
