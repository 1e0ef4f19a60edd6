import itertools

from hasr.corpus.models import Collection, Recording
from tests.factories import make_audio


def make_corpus(speakers=4, seconds=5):
    """Each speaker has two sessions, each from a microphone and a telephone."""
    collection = Collection.objects.create(name="Corpus")
    for seed, (speaker, session, source) in enumerate(
        itertools.product(range(speakers), "ab", ("mic", "phone"))
    ):
        Recording.objects.create(
            collection=collection,
            name=f"speaker{speaker}-{session}-{source}",
            audio=make_audio(seed, seconds),
            seconds=seconds,
            speaker=f"speaker{speaker}",
            sex="fm"[speaker % 2],
            session=session,
            source=source,
        )
    return collection
