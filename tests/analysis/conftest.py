import shutil

import pytest

from tprog.analysis.report import render_report


# Playwright keeps an event loop running, which must end before other modules start their own.
@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if path is None:
        pytest.skip("the report's browser tests need `chromium` on PATH")
    api = pytest.importorskip("playwright.sync_api", reason="browser tests need Playwright")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a report from a file, and fails the test on any console error, dialog or request."""
    context, problems = browser.new_context(offline=True), []
    page, file = context.new_page(), tmp_path / "report.html"
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == file.as_uri() or problems.append(request.url))

    def opened(program, metrics=None, evidence=None, **options):
        file.write_text(render_report(program, metrics, evidence, **options), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield opened
    context.close()
    assert problems == []
