from dataclasses import replace

from engine.audio.origins import meeting_their_origin
from engine.recording import Recording, content_hash


def test_a_copy_meets_its_origin_and_other_copies_but_not_another_speaker_of_the_call(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(name)
    original, other = (Recording(name, tmp_path / name, speaker="ann") for name in "ab")
    copy, twin = (Recording(name, tmp_path / name, origin=content_hash(original.path)) for name in "cd")
    trials = [
        ([original], [copy]),
        ([other, copy], [original]),
        ([copy], [twin]),
        ([other], [copy]),
        ([original], [replace(copy, speaker="bob")]),
        ([original], [other]),
    ]
    assert list(meeting_their_origin(trials)) == [0, 1, 2]
