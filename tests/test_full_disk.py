import errno

from hasr.listening import answering
from hasr.trials.models import Judgement
from tests.listening.visitor import Visitor, opened


def test_an_answer_on_a_full_disk_is_refused_whole_and_taken_later(db, monkeypatch):
    def fill(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    visitor = Visitor.joined(opened())
    with monkeypatch.context() as full:
        full.setattr(answering, "check_blinding", fill)
        page = visitor.client.post(
            visitor.home + "answer/", {"turn": visitor.trial["turn"], "decision": "same", "confidence": 3}
        )
    assert (page.status_code, Judgement.objects.count()) == (507, 0)
    assert "disk is full" in page.text
    assert visitor.answer()["accepted"]
    assert Judgement.objects.count() == 1
