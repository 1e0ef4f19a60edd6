import secrets

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from hasr.jobs.models import Job
from hasr.trials.models import Judge, TrialSet

MOST_TRIALS_EACH = 5000

INSTRUCTIONS = """\
You will hear pairs of recordings. For each pair, decide whether the same person speaks in both, and say how \
sure you are.

Play either recording as often as you like. There is no time limit. The two may have been made on different \
days and with different equipment, so listen to the voice, and not to the sound quality or the topic.

Judge each pair on its own: any number of them may be the same speaker. An answer is final once sent."""

QUESTIONS = """\
native language | What is your first language?
hearing | Do you have any difficulty hearing? | No | Yes | Prefer not to say
experience | How much have you worked with voices or phonetics? | Not at all | Some study | Professionally"""


def new_token() -> str:
    return secrets.token_hex(16)


def new_seed() -> int:
    return secrets.randbits(53)  # as many bits as survive JSON


def new_code() -> str:
    return secrets.token_hex(4).upper()


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    SCORING = (State.OPEN, State.PAUSED)

    name = models.CharField(max_length=200)
    trial_set = models.ForeignKey(TrialSet, models.PROTECT, related_name="studies")
    state = models.CharField(max_length=6, choices=State, default=State.DRAFT)
    seed = models.BigIntegerField(default=new_seed)
    consent_version = models.IntegerField(default=0)  # 0 while there is no consent text
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    preparation = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("listening:study", args=[self.pk])

    def current_consent(self) -> "Consent | None":
        return self.consents.filter(version=self.consent_version).first()


class Consent(models.Model):
    """One version of the text that listeners agree to. An edit is a new row."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="consents")
    version = models.IntegerField()
    text = models.TextField()
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_consent_a_version")]


def _count(least: int, most: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(least), MaxValueValidator(most)]


class Group(models.Model):
    """Listeners who get the same task. The defaults are the plain HASR protocol."""

    class Joining(models.TextChoices):
        LINK = "link", "Anyone with the link"
        INVITATION = "invitation", "Personal invitations"
        PROLIFIC = "prolific", "Prolific"

    class Order(models.TextChoices):
        SHUFFLED = "shuffled", "Shuffled for each listener"
        FIXED = "fixed", "One random order for everyone"

    class Scale(models.TextChoices):
        LEVELS = "levels", "Same or different, with a confidence from 1 to 5"
        LLR = "llr", "A numeric log likelihood ratio"

    class Advice(models.TextChoices):
        NEVER = "never", "Never"
        AFTER = "after", "After an unaided answer"
        FIRST = "first", "Before answering"

    study = models.ForeignKey(Study, models.CASCADE, related_name="groups")
    name = models.CharField(max_length=100, default="Listeners")
    token = models.CharField(max_length=32, unique=True, default=new_token)

    joining = models.CharField(max_length=10, choices=Joining, default=Joining.LINK)
    places = models.IntegerField(null=True, blank=True, validators=_count(1, 100_000))
    dropout_minutes = models.IntegerField(default=60, validators=_count(1, 525_600))

    instructions = models.TextField(default=INSTRUCTIONS, max_length=20_000)
    asks_questions = models.BooleanField(default=False)
    questions = models.TextField(default=QUESTIONS, blank=True, max_length=20_000)
    checks_volume = models.BooleanField(default=False)
    checks_headphones = models.BooleanField(default=False)
    practice_set = models.ForeignKey(TrialSet, models.RESTRICT, null=True, blank=True, related_name="+")
    practice_trials = models.IntegerField(default=4, validators=_count(1, 100))
    catch_set = models.ForeignKey(TrialSet, models.RESTRICT, null=True, blank=True, related_name="+")
    catch_trials = models.IntegerField(default=2, validators=_count(1, 100))

    order = models.CharField(max_length=8, choices=Order, default=Order.SHUFFLED)
    trials_each = models.IntegerField(null=True, blank=True, validators=_count(1, MOST_TRIALS_EACH))
    counterbalances = models.BooleanField(default=False)
    required_seconds = models.IntegerField(default=2, validators=_count(0, 3600))

    scale = models.CharField(max_length=6, choices=Scale, default=Scale.LEVELS)
    expert_tools = models.BooleanField(default=False)
    advice = models.CharField(max_length=5, choices=Advice, default=Advice.NEVER)
    adviser = models.ForeignKey(Judge, models.RESTRICT, null=True, blank=True, related_name="+")

    most_catch_errors = models.IntegerField(null=True, blank=True, validators=_count(0, 100))
    least_median_seconds = models.IntegerField(null=True, blank=True, validators=_count(1, 3600))
    excludes_constant = models.BooleanField(default=False)
    excludes_unfinished = models.BooleanField(default=False)

    hourly_pay = models.FloatField(null=True, blank=True, validators=_count(0, 1_000_000))
    fee_percent = models.FloatField(default=0, validators=_count(0, 1000))
    seconds_a_trial = models.IntegerField(null=True, blank=True, validators=_count(1, 1_000_000))

    finished_code = models.SlugField(default=new_code, db_index=False)
    screened_code = models.SlugField(default=new_code, db_index=False)
    declined_code = models.SlugField(default=new_code, db_index=False)
    withdrawn_code = models.SlugField(default=new_code, db_index=False)
    stopped_code = models.SlugField(default=new_code, db_index=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def join_path(self) -> str:
        return reverse("listening:listen", args=[self.token])

    @property
    def scored_each(self) -> int:
        size = self.study.trial_set.size
        return min(self.trials_each or size, size)
