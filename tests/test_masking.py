import pytest

from bot.masking import mask

SECRET = "synthetic/key+1234"


@pytest.mark.parametrize("name", ["OPENAI_API_KEY", "INPUT_GITHUB-TOKEN", "PGPASSWORD", "my_secret", "AWS_CREDENTIALS"])
@pytest.mark.parametrize("spelling", [SECRET, "synthetic%2Fkey%2B1234", "synthetic%2fkey%2b1234"])
def test_a_credential_is_masked(monkeypatch, name, spelling):
    monkeypatch.setenv(name, SECRET)
    assert mask(f"a {spelling} b") == "a *** b"


@pytest.mark.parametrize(
    ("name", "value"), [("KEYBOARD", SECRET), ("TOKENIZER", SECRET), ("PWD", SECRET), ("MAX_TOKEN", "1234567")]
)
def test_other_variables_are_left(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert mask(value) == value


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("https://a.test/v1?key=abc&page=2", "https://a.test/v1?key=***&page=2"),
        ("url: /v1?a=1&X-Amz-Signature=abc (failed)", "url: /v1?a=1&X-Amz-Signature=*** (failed)"),
        ("/v1?apiKey=abc", "/v1?apiKey=***"),
        ("postgres://me:p@ss@a.test/db", "postgres://me:***@a.test/db"),
        ("https://a.test:80/@me?monkey=1", "https://a.test:80/@me?monkey=1"),
    ],
)
def test_only_the_secret_parts_of_a_url_are_masked(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(("value", "shown"), [("Refactoring", "Refactoring"), (SECRET, "***")])
def test_a_setting_that_names_a_label_is_masked_only_if_it_could_be_a_key(monkeypatch, value, shown):
    monkeypatch.setenv("AUTH_LABEL", value)
    assert mask(value) == shown
