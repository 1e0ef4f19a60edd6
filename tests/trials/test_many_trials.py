from itertools import pairwise

from hasr.corpus.models import Collection, Recording
from hasr.trials.building import create_trial_set
from hasr.trials.models import with_recordings


def test_the_recordings_of_over_a_thousand_trials_come_in_two_queries(db, django_assert_num_queries):
    collection = Collection.objects.create(name="Many")
    made = Recording.objects.bulk_create(Recording(collection=collection, name=str(n)) for n in range(1201))
    pairs = [([enrol], test) for enrol, test in pairwise(made)]
    trials = create_trial_set("Many", pairs).trials()
    with django_assert_num_queries(2):
        assert [(trial.enrol_recordings(), trial.test) for trial in with_recordings(trials)] == pairs
