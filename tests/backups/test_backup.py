import subprocess
import zipfile

import pytest

from benchmarks.site import Site
from engine.errors import InputError
from hasr.backups.archive import restore_backup

FILL = """
from tests.factories import *
trial_set = make_trial_set(4)
make_judge(trial_set, [0.1, -2.5, None, 1e-300], attributes={"site": "Ünï \\\\ 'q'"}, ready=False)
TrialSet.objects.create(name="small", parent=trial_set).members.add(*trial_set.trials()[:2])
"""
EVERY_ROW = """
from django.apps import apps
from hasr.backups.rows import tables
for table in tables(apps):
    if table._meta.app_label != "jobs":
        for row in table._base_manager.order_by("pk").values():
            print(table.__name__, {k: bytes(v) if isinstance(v, memoryview) else v for k, v in row.items()})
"""


def files(site):
    paths = [site.folder / "secret", *site.folder.glob("originals/*/*")]
    return {path.relative_to(site.folder): path.read_bytes() for path in paths}


def test_a_backup_made_while_serving_goes_to_postgres_and_back_whole(tmp_path, postgres):
    with Site(tmp_path / "first") as first:
        first.python(FILL)
        first.hasr("backup", tmp_path / "first.zip")
    second = Site(tmp_path / "second", {"DATABASE_URL": postgres.new_database_url()}, with_admin=False)
    second.hasr("restore", tmp_path / "first.zip")
    second.hasr("backup", tmp_path / "second.zip")
    third = Site(tmp_path / "third", with_admin=False)
    third.hasr("restore", tmp_path / "second.zip")

    rows = first.python(EVERY_ROW)
    assert rows.count("Judgement ") == 3
    assert third.python(EVERY_ROW) == rows
    assert len(files(first)) == 9
    assert files(third) == files(first)
    second.python(FILL)  # New rows must not collide with restored ids.
    with pytest.raises(subprocess.CalledProcessError):
        first.hasr("restore", tmp_path / "second.zip")
    assert first.python(EVERY_ROW) == rows


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [(None, "not a HASR backup"), ('{"format": 1, "migrations": [["trials", "9999_x"]]}', "later release")],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, db, manifest, cause):
    with zipfile.ZipFile(tmp_path / "wrong.zip", "w") as archive:
        archive.writestr("manifest.json" if manifest else "other", manifest or "")
    with pytest.raises(InputError, match=cause):
        restore_backup(tmp_path / "wrong.zip")
