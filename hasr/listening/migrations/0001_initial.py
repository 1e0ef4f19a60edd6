import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import hasr.listening.game.models
import hasr.listening.models.studies


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        ("trials", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Game",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "code",
                    models.CharField(default=hasr.listening.game.models.new_code, max_length=8, unique=True),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "trial_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="games",
                        to="trials.trialset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Group",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(default="Listeners", max_length=100)),
                (
                    "token",
                    models.CharField(
                        default=hasr.listening.models.studies.new_token, max_length=32, unique=True
                    ),
                ),
                (
                    "joining",
                    models.CharField(
                        choices=[
                            ("link", "Anyone with the link"),
                            ("invitation", "Personal invitations"),
                            ("prolific", "Prolific"),
                        ],
                        default="link",
                        max_length=10,
                    ),
                ),
                (
                    "places",
                    models.IntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100000),
                        ],
                    ),
                ),
                (
                    "dropout_minutes",
                    models.IntegerField(
                        default=60,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(525600),
                        ],
                    ),
                ),
                (
                    "instructions",
                    models.TextField(
                        default="You will hear pairs of recordings. For each pair, decide whether the same person speaks in both, and say how sure you are.\n\nPlay either recording as often as you like. There is no time limit. The two may have been made on different days and with different equipment, so listen to the voice, and not to the sound quality or the topic.\n\nJudge each pair on its own: any number of them may be the same speaker. An answer is final once sent.",
                        max_length=20000,
                    ),
                ),
                ("asks_questions", models.BooleanField(default=False)),
                (
                    "questions",
                    models.TextField(
                        blank=True,
                        default="native language | What is your first language?\nhearing | Do you have any difficulty hearing? | No | Yes | Prefer not to say\nexperience | How much have you worked with voices or phonetics? | Not at all | Some study | Professionally",
                        max_length=20000,
                    ),
                ),
                ("checks_volume", models.BooleanField(default=False)),
                ("checks_headphones", models.BooleanField(default=False)),
                (
                    "practice_trials",
                    models.IntegerField(
                        default=4,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "catch_trials",
                    models.IntegerField(
                        default=2,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "order",
                    models.CharField(
                        choices=[
                            ("shuffled", "Shuffled for each listener"),
                            ("fixed", "One random order for everyone"),
                        ],
                        default="shuffled",
                        max_length=8,
                    ),
                ),
                (
                    "trials_each",
                    models.IntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(5000),
                        ],
                    ),
                ),
                ("counterbalances", models.BooleanField(default=False)),
                (
                    "required_seconds",
                    models.IntegerField(
                        default=2,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                    ),
                ),
                (
                    "scale",
                    models.CharField(
                        choices=[
                            ("levels", "Same or different, with a confidence from 1 to 5"),
                            ("llr", "A numeric log likelihood ratio"),
                        ],
                        default="levels",
                        max_length=6,
                    ),
                ),
                ("expert_tools", models.BooleanField(default=False)),
                (
                    "advice",
                    models.CharField(
                        choices=[
                            ("never", "Never"),
                            ("after", "After an unaided answer"),
                            ("first", "Before answering"),
                        ],
                        default="never",
                        max_length=5,
                    ),
                ),
                (
                    "most_catch_errors",
                    models.IntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "least_median_seconds",
                    models.IntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                    ),
                ),
                ("excludes_constant", models.BooleanField(default=False)),
                ("excludes_unfinished", models.BooleanField(default=False)),
                (
                    "hourly_pay",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "fee_percent",
                    models.FloatField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "seconds_a_trial",
                    models.IntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "finished_code",
                    models.SlugField(db_index=False, default=hasr.listening.models.studies.new_code),
                ),
                (
                    "screened_code",
                    models.SlugField(db_index=False, default=hasr.listening.models.studies.new_code),
                ),
                (
                    "declined_code",
                    models.SlugField(db_index=False, default=hasr.listening.models.studies.new_code),
                ),
                (
                    "withdrawn_code",
                    models.SlugField(db_index=False, default=hasr.listening.models.studies.new_code),
                ),
                (
                    "stopped_code",
                    models.SlugField(db_index=False, default=hasr.listening.models.studies.new_code),
                ),
                (
                    "adviser",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="trials.judge",
                    ),
                ),
                (
                    "catch_set",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="trials.trialset",
                    ),
                ),
                (
                    "practice_set",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="trials.trialset",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Listener",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "secret",
                    models.CharField(
                        default=hasr.listening.models.studies.new_token, max_length=32, unique=True
                    ),
                ),
                ("label", models.CharField(blank=True, max_length=200)),
                ("panel_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("is_preview", models.BooleanField(default=False)),
                ("is_team", models.BooleanField(default=False)),
                ("method", models.TextField(blank=True)),
                ("consent_version", models.IntegerField(default=0)),
                ("consents", models.JSONField(default=list)),
                ("attributes", models.JSONField(null=True)),
                ("volume_set", models.BooleanField(default=False)),
                ("headphone_marks", models.JSONField(default=list)),
                ("packed_plan", models.BinaryField(default=b"")),
                ("position", models.IntegerField(default=0)),
                (
                    "phase",
                    models.CharField(
                        choices=[
                            ("answering", "Answering"),
                            ("advised", "Advised"),
                            ("feedback", "Feedback"),
                        ],
                        default="answering",
                        max_length=9,
                    ),
                ),
                ("step", models.IntegerField(default=0)),
                ("draft", models.JSONField(default=dict)),
                ("released", models.DateTimeField(null=True)),
                ("unblinded", models.BooleanField(default=False)),
                ("excluded_because", models.TextField(blank=True)),
                ("rules_waived", models.BooleanField(default=False)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("finished", "Finished"),
                            ("screened", "Failed the headphone check"),
                            ("withdrawn", "Withdrew"),
                        ],
                        max_length=9,
                    ),
                ),
                ("started", models.DateTimeField(null=True)),
                ("last_seen", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "aided_judge",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="trials.judge",
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listeners",
                        to="listening.group",
                    ),
                ),
                (
                    "judge",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="trials.judge",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="members",
                        to="listening.listener",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.SmallIntegerField()),
                ("revealed", models.BooleanField(default=False)),
                ("finished", models.BooleanField(default=False)),
                (
                    "game",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rounds",
                        to="listening.game",
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rounds", to="trials.trial"
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        max_length=6,
                    ),
                ),
                ("seed", models.BigIntegerField(default=hasr.listening.models.studies.new_seed)),
                ("consent_version", models.IntegerField(default=0)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "preparation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "trial_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="studies",
                        to="trials.trialset",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="group",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="groups", to="listening.study"
            ),
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.IntegerField()),
                ("text", models.TextField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="listening.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("voter", models.CharField(max_length=32)),
                ("said_same", models.BooleanField()),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="votes",
                        to="listening.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Response",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.IntegerField()),
                ("after_advice", models.BooleanField(default=False)),
                ("purpose", models.SmallIntegerField()),
                ("swapped", models.BooleanField()),
                ("said_same", models.BooleanField(null=True)),
                ("score", models.FloatField()),
                ("correct", models.BooleanField(null=True)),
                ("seconds", models.FloatField()),
                ("heard", models.JSONField()),
                ("notes", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "listener",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="responses",
                        to="listening.listener",
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="trials.trial"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("listener", "position", "after_advice"), name="one_response"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(fields=("game", "number"), name="one_round_a_number"),
        ),
        migrations.AddConstraint(
            model_name="consent",
            constraint=models.UniqueConstraint(fields=("study", "version"), name="one_consent_a_version"),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(fields=("round", "voter"), name="one_vote_a_round"),
        ),
    ]
