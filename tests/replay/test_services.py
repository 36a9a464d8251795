import json
from base64 import urlsafe_b64decode

import pytest
from support.builders import pull
from support.replay import session_of
from yarl import URL

from bot.replay.messages import Request
from bot.replay.services.artifacts import RESULTS_HOST
from bot.replay.services.runner import Services, service_variables


@pytest.fixture
def services():
    return Services(session_of(pull()), "token")


def send(services, method, address, body=b"", **query):
    url = URL(address)
    return services.respond(Request(method, url.host, url.path, dict(url.query) | query, body=body))


def call(services, method, **arguments):
    address = f"https://{RESULTS_HOST}/twirp/github.actions.results.api.v1.ArtifactService/{method}"
    reply = send(services, "POST", address, json.dumps(arguments).encode())
    return json.loads(reply.body) | {"status": reply.status}


def upload(services, name):
    """Send two blocks in the wrong order, as a client that sends them at once may."""
    url = call(services, "CreateArtifact", name=name)["signed_upload_url"]
    send(services, "PUT", url, b"second", comp="block", blockid="Yg==")
    send(services, "PUT", url, b"first ", comp="block", blockid="YQ==")
    send(services, "PUT", url, b"<BlockList><Latest>YQ==</Latest><Latest>Yg==</Latest></BlockList>", comp="blocklist")
    return call(services, "FinalizeArtifact", name=name)["artifact_id"]


def listed(services, **filters):
    return [one["name"] for one in call(services, "ListArtifacts", **filters)["artifacts"]]


def variables_of(folder, workflow, job):
    (folder / "triage.yml").write_text(json.dumps(workflow | {"jobs": {"triage": job}}))
    return service_variables(folder / "triage.yml")


def test_blocks_are_joined_in_the_order_of_their_list(services):
    upload(services, "report")
    url = call(services, "GetSignedArtifactURL", name="report")["signed_url"]
    assert send(services, "GET", url).body == b"first second"


def test_finished_artifacts_are_listed_by_name_and_by_id(services):
    upload(services, "a")
    second = upload(services, "b")
    call(services, "CreateArtifact", name="unfinished")
    found = listed(services), listed(services, name_filter="a"), listed(services, id_filter=second)
    assert found == (["a", "b"], ["a"], ["b"])


def test_a_name_is_taken_until_its_artifact_is_deleted(services):
    upload(services, "report")
    assert call(services, "CreateArtifact", name="report")["status"] == 409
    call(services, "DeleteArtifact", name="report")
    assert call(services, "CreateArtifact", name="report")["status"] == 200


def test_another_run_has_none_of_the_artifacts(services):
    upload(services, "report")
    assert listed(Services(session_of(pull()), "token")) == []


def test_an_oidc_token_names_the_repository_and_the_audience(services, tmp_path):
    url = variables_of(tmp_path, {"permissions": "write-all"}, {})["ACTIONS_ID_TOKEN_REQUEST_URL"]
    token = json.loads(send(services, "GET", f"{url}&audience=model").body)["value"]
    claims = json.loads(urlsafe_b64decode(token.split(".")[1] + "=="))
    assert (claims["repository"], claims["aud"]) == ("acme/widgets", "model")


@pytest.mark.parametrize(
    ("workflow", "job", "has_token"),
    [
        ({}, {}, False),
        ({"permissions": {"id-token": "write"}}, {}, True),
        ({"permissions": {}}, {"permissions": {"id-token": "write"}}, True),
        ({"permissions": {"id-token": "write"}}, {"permissions": {"issues": "write"}}, False),
    ],
)
def test_an_oidc_token_needs_its_permission(tmp_path, workflow, job, has_token):
    assert ("ACTIONS_ID_TOKEN_REQUEST_URL" in variables_of(tmp_path, workflow, job)) == has_token
