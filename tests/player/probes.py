"""Finding out what a page's player really does."""

from axe_playwright_python.sync_playwright import Axe

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}

_TAP_THE_SOUND = """() => {
  if (window.analyser) return;
  const context = new AudioContext({sampleRate: 16000});
  window.analyser = new AnalyserNode(context, {fftSize: 2048, smoothingTimeConstant: 0});
  context.createMediaElementSource(document.querySelector("audio")).connect(analyser).connect(context.destination);
}"""
_FIRST_TONE = """() => {
  const levels = new Float32Array(1024);
  analyser.getFloatFrequencyData(levels);
  const loudest = Math.max(...levels);
  return loudest > -42 && levels.indexOf(loudest) * 16000 / 2048;
}"""


def listen_in(page):
    page.get_by_role("heading", level=1).click()  # sound may start only after a gesture
    page.evaluate(_TAP_THE_SOUND)


def first_tone_hz(page):
    """The frequency that next comes out of side A."""
    return page.wait_for_function(_FIRST_TONE).json_value()


def positions(page):
    return page.evaluate("[...document.querySelectorAll('audio')].map(audio => audio.currentTime)")


def wait_past(page, side, seconds):
    page.wait_for_function(f"() => document.querySelectorAll('audio')[{side}].currentTime > {seconds}")


def point_at(locator, across, down=0.5):
    box = locator.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def assert_usable(page):
    """Nothing for axe to report, and no sideways scrolling."""
    violations = Axe().run(page).response["violations"]
    assert [(one["id"], [node["html"] for node in one["nodes"]]) for one in violations] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
