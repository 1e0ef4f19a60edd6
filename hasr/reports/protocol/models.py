from django.db import models

from hasr.trials.models import TrialSet


class Statement(models.Model):
    """What the experimenter says about one item of a root set's protocol."""

    trial_set = models.ForeignKey(TrialSet, models.CASCADE, related_name="statements")
    item = models.CharField(max_length=40)
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial_set", "item"], name="one_statement_an_item")]
