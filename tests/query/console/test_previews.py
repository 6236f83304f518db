"""An admin who has signed in uploads files and adds a bucket, and is asked for what the logs do not say."""

import pytest
from playwright.async_api import expect

from tests.connectors.sources.test_buckets import putting
from tests.support.access import admin_of
from tests.support.buckets import KEYS, aws_environment, object_store
from tests.support.console import press
from tests.support.people import sign_in_as, stack_with_sign_in
from tests.support.sources import trail_file

AUTH_LOG = b"Mar  7 13:06:56 web-1 sshd[7]: Accepted password for ada from 203.0.113.9 port 22 ssh2\n"
TABLE = b"When;Op;Who\n2026-03-01 10:00;Export;grace\n"


@pytest.fixture
def store(monkeypatch):
    with object_store() as store:
        for name, value in aws_environment(store.url).items():
            monkeypatch.setenv(name, value)
        yield store


async def choose(dialog, name, content):
    await dialog.get_by_label("File", exact=True).set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": content}
    )


async def name_columns(dialog):
    await dialog.get_by_label("Module").fill("crm")
    for label, column in ("Time", "When"), ("Action", "Op"), ("Actor", "Who"):
        await dialog.get_by_label(f"{label} column").select_option(column)


async def add_bucket(page, store, bucket, name):
    dialog = page.get_by_role("dialog")
    await press(page, "Add a source")
    await dialog.get_by_role("button", name="S3 bucket").click()
    await dialog.get_by_label("Name").fill(name)
    await dialog.get_by_label("Bucket").fill(bucket)
    await dialog.get_by_label("Endpoint").fill(store.url)
    await dialog.get_by_label("Access key id").fill(KEYS["accessKeyId"])
    await dialog.get_by_label("Secret access key").fill(KEYS["secretAccessKey"])
    await press(dialog, "Save and test")
    return page.get_by_role("dialog", name="Test of")


async def test_an_upload_and_a_bucket_ask_for_what_is_missing_before_they_store(new_page, environment, store):
    async with stack_with_sign_in(environment | {"TIMELINE_OUTBOUND_ALLOW": "127.0.0.0/8"}) as stack:
        page = await new_page()
        api, dialog = admin_of(stack, "acme"), page.get_by_role("dialog")
        await sign_in_as(page, stack, "admin", "sources")
        await press(page, "Upload a file")
        await choose(dialog, "auth.log", AUTH_LOG)
        await expect(dialog.get_by_label("Year")).to_be_visible()
        await press(dialog, "Upload")
        await expect(dialog).to_contain_text("Give the year of the log’s first line.")
        await dialog.get_by_label("Year").fill("2025")
        await dialog.get_by_label("Time zone").fill("Europe/Berlin")
        await expect(dialog.locator("summary").first).to_contain_text("12:06")
        await expect(dialog.locator("summary").first).to_contain_text("sshd login ada")
        await press(dialog, "Upload")
        await expect(dialog).to_contain_text("auth.log: 1 new event")
        [event] = (await api.get("events", modules="sshd"))["items"]
        assert (event["timestamp"][:16], event["submittedBy"]) == ("2025-03-07T12:06", "u-ann")

        await choose(dialog, "crm.csv", TABLE)
        await name_columns(dialog)
        await dialog.get_by_label("Time zone").fill("UTC")
        await press(dialog, "Upload")
        await expect(dialog).to_contain_text("crm.csv: 1 new event")
        await expect(dialog).not_to_contain_text("--")
        await press(dialog, "Close")

        bucket, put = putting(store)
        await put("crm.csv", TABLE.replace(b"grace", b"alan"))
        await put("photo.jpg", bytes(100))
        tested = await add_bucket(page, store, bucket, "CRM")
        await name_columns(tested)
        await press(tested, "Save and preview")
        await tested.get_by_label("Time zone").fill("Asia/Tokyo")
        await press(tested, "Save and preview")
        await expect(tested.locator("summary").first).to_contain_text("01:00")
        assert await api.count(modules="crm") == 1
        await press(tested, "Start reading")
        await api.holds(2, modules="crm")
        await tested.get_by_role("button", name="Close").last.click()

        plain, put = putting(store)
        await put("trail.json.gz", trail_file("needs-nothing"))
        await expect(await add_bucket(page, store, plain, "Trail")).to_contain_text("It is being read.")
        await tested.get_by_role("button", name="Close").last.click()
        await expect(page.get_by_role("row").filter(has_text="Trail")).to_contain_text("1 event")
        await press(page, "1 passed over")
        await expect(dialog).to_contain_text(f"s3://{bucket}/photo.jpg")
