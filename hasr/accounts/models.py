from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.utils import timezone


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        # Phones capitalise the first letter.
        return self.get(username__iexact=username)


class User(AbstractBaseUser):
    """An admin or a researcher. Listeners have no account."""

    class Role(models.TextChoices):
        ADMIN = "admin", "Admin: uploads, runs studies and systems, manages accounts"
        RESEARCHER = "researcher", "Researcher: reads reports"

    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    role = models.CharField(max_length=10, choices=Role, default=Role.RESEARCHER)
    is_active = models.BooleanField("may sign in", default=True)

    USERNAME_FIELD = "username"
    objects = UserManager()

    @property
    def is_admin(self) -> bool:
        return self.role == self.Role.ADMIN


class Change(models.Model):
    """One entry in the log of changes that can alter results or access."""

    at = models.DateTimeField(default=timezone.now)
    by = models.CharField(max_length=150)
    description = models.TextField()

    @classmethod
    def log(cls, user: User | None, description: str) -> None:
        cls.objects.create(by=user.username if user else "the system", description=description)


class RateWindow(models.Model):
    """How often something was tried within one minute. In the database, so all processes share it."""

    key = models.CharField(max_length=64)
    minute = models.BigIntegerField()
    count = models.IntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["minute", "key"], name="one_window_a_minute")]
