"""The bot does not start with a bad setting, and does not repeat a secret in saying so."""

import pytest


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PARETOBOT_WEBHOOK_SECRET", ""),
        ("PARETOBOT_APP_ID", "hidden"),
        ("PARETOBOT_PRIVATE_KEY", "hidden"),
        ("PARETOBOT_PRIVATE_KEY", "-----BEGIN hidden"),
        ("PARETOBOT_DATABASE_URL", "mysql://a:hidden@b/c"),
    ],
)
def test_a_bad_setting_is_named_but_not_quoted(cli, bot, name, value):
    message = cli("serve", "--port", "0", code=2, env=bot.env | {name: value}).stderr
    assert name in message
    assert "hidden" not in message
