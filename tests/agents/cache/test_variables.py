import pytest

from bot.agents.cache.variables import deciding_variables

A_KEY = "x7" * 20


@pytest.mark.parametrize(
    "variable",
    ["FIRST_PASS_MODEL=a-long-name-of-a-model", "PASS_THRESHOLD=0.8", "SECRET_MODEL=big", "SORT_KEY=title", "TEMP=0.7"],
)
def test_a_setting_decides_the_answers_whatever_its_name(variable):
    name, value = variable.split("=")
    assert deciding_variables({name: value}, ()) == {name: value}


@pytest.mark.parametrize(
    "variable", ["OPENAI_API_KEY=short", f"CLAUDE_CODE_OAUTH_TOKEN={A_KEY}", "MODEL_KEY=", "DB_PASSWORD=word"]
)
def test_a_key_does_not(variable):
    name, value = variable.split("=")
    assert deciding_variables({name: value}, ()) == {}


def test_what_describes_the_machine_counts_only_when_it_is_passed_on():
    env = {"HOSTNAME": "runner-7", "JAVA_HOME": "/usr/lib/jvm/17"}
    assert deciding_variables(env, ["HOSTNAME"]) == {"HOSTNAME": "runner-7"}
