import io

import soundfile

from hasr.corpus.models import Recording
from tests.factories import make_trial_set


def test_recordings_are_searched_and_sorted(admin_client):
    collection = make_trial_set(audio=False).trials()[0].test.collection

    def found(**query):
        return [each.name for each in admin_client.get(collection.get_absolute_url(), query).context["page"]]

    assert found(q="PHONE m") == ["probe2", "probe3"]
    assert found(q="stranger", order="-speaker") == ["probe3", "probe1"]
    assert found(q="%", order="audio__rate") == []


def test_the_table_keeps_formulas_as_text(admin_client):
    recording = make_trial_set(1, audio=False).trials()[0].test
    Recording.objects.update(speaker="=1+1")
    lines = admin_client.get(f"/collections/{recording.collection_id}/recordings.csv").text.splitlines()
    assert lines[1].startswith("enrol0,'=1+1,f,")


def test_staff_hear_a_recording_and_strangers_do_not(researcher_client, client):
    url = f"/recordings/{make_trial_set(1).trials()[0].test_id}/audio/"
    assert soundfile.info(io.BytesIO(researcher_client.get(url).getvalue())).duration == 2
    assert client.get(url).status_code == 302
    Recording.objects.update(audio=None)
    assert researcher_client.get(url).status_code == 404


def test_researchers_hear_only_recordings_of_trials(researcher_client, admin_client):
    trial = make_trial_set(1).trials()[0]
    spare = trial.test.collection.recordings.create(name="spare", audio=trial.test.audio)
    for recording, status in ((trial.test, 200), (trial.enrol_recordings()[0], 200), (spare, 404)):
        assert researcher_client.get(f"/recordings/{recording.pk}/audio/").status_code == status
    assert admin_client.get(f"/recordings/{spare.pk}/audio/").status_code == 200
