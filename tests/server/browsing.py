"""The real Chromium, which can reach only this machine, on the pages of a test's server."""

import os
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

from doggedly.web.browser import installed_chromium

PATIENCE_MS = 30_000
_FLAGS = (
    "--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-background-networking",
)
_REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (event) => console.error(event.violatedDirective))
"""


@asynccontextmanager
async def browsing(api, expected=(), **options):
    """Yields a page. Any alert, or error in the console that is not `expected`, fails the test."""
    errors = []

    def note(message):
        if message.type == "error" and not any(part in message.text for part in expected):
            errors.append(f"{message.text} at {message.location['url']}")

    expect.set_options(timeout=PATIENCE_MS)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=installed_chromium(), args=_FLAGS, chromium_sandbox=os.geteuid() != 0
        )
        page = await browser.new_page(base_url=str(api.base_url.join("/")), **options)
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("dialog", lambda dialog: errors.append(f"A script ran: {dialog.message}"))
        await page.add_init_script(_REPORT_VIOLATIONS)
        try:
            yield page
        finally:
            await browser.close()
            assert not errors


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def visit(page, name):
    await page.get_by_role("link", name=name, exact=True).click()


async def write(page, label, text):
    await page.get_by_label(label, exact=True).fill(text)
