"""The pages that read a text."""

from playwright.sync_api import expect


def test_a_text_is_linked(visit, demo):
    tab = visit(demo, "/text")
    tab.field("Text").fill("🙂 Tomas Okonde has gallstones.")
    expect(tab.locator("mark")).to_have_text(["Tomas Okonde", "gallstones"])
    tab.link("gallstones").click()
    tab.is_titled("cholelithiasis")


def test_a_report_gives_findings_that_can_be_saved(visit, demo):
    tab = visit(demo, "/text/ultrasound")
    tab.field("Report").fill("No ascites. 17 mm cyst in the right kidney.")
    expect(tab.get_by_role("row", name="ascites absent")).to_be_visible()
    expect(tab.get_by_role("row", name="renal cyst present right kidney 17 mm")).to_be_visible()
    tab.button("Save to the store").click()
    expect(tab.button("Saved")).to_be_disabled()
    assert demo.ask('ASK { ?finding us:dimensions "17 mm" }').json()["boolean"]


def test_a_forecast_gives_numbers_and_scores_in_any_common_encoding(visit, demo):
    tab = visit(demo, "/text/weather")
    expect(tab.card("Numbers")).to_contain_text("41 to 70 km/h")
    expect(tab.card("Verification").get_by_role("row", name="temperature minimum change")).to_be_visible()
    for encoding in "cp1252", "utf-16", "utf-8-sig":
        text = f"Mínimas en descenso ({encoding})."
        file = {"name": "a.txt", "mimeType": "text/plain", "buffer": text.encode(encoding)}
        tab.card("Forecast").get_by_label("Open").set_input_files(file)
        expect(tab.field("Forecast")).to_have_value(text)


def test_a_requirement_has_its_gaps_filled(visit, demo):
    tab = visit(demo, "/text/requirements")
    tab.field("Requirements").fill("I need to send a fax.")
    expect(tab.locator(".requirement")).to_have_count(1)
    tab.button("a supplier").click()
    expect(tab.card("With your answers")).to_contain_text("I need to send a fax to a supplier.")
    tab.button("Check this version").click()
    expect(tab.locator(".requirement")).to_contain_text("complete")
