"""The files around a study: who can read them, and what the file of links lists."""

import os
import stat

import pytest

from tealeaves import study_create, study_export, study_serve
from tealeaves.studies.store import CROWD, open_study


def serve(path, **options):
    with study_serve(path, **{"raters": 2, "port": 0} | options) as server:
        return server


def listed(server):
    return [line.split(",")[1] for line in server.links_file.read_text().splitlines()[1:]]


def test_a_study_made_again_lists_only_its_own_links(study, models):
    first = serve(study.path)
    noted = first.links_file.read_text().rstrip() + ",paid\n"
    first.links_file.write_text(noted)
    study.path.unlink()
    study_create(models, study.path)
    second = serve(study.path)
    assert listed(second) == second.links
    assert study.path.with_name("study.db.links.old.csv").read_text() == noted


@pytest.mark.parametrize(("mark", "encoding"), [(",", "utf-8-sig"), (";", "cp932")])
def test_a_new_address_replaces_the_old_and_notes_stay(study, mark, encoding):
    first = serve(study.path)
    header, one, two = first.links_file.read_text().replace(",", mark).splitlines()
    noted = f"{header}{mark}who\r\n{two}{mark}佐藤\r\n{one}\r\n"
    first.links_file.write_bytes(noted.encode(encoding))
    second = serve(study.path, url="https://example.org/s")
    expected = noted.replace(first.address, "https://example.org/s/")
    assert second.links_file.read_bytes().decode(encoding).splitlines() == expected.splitlines()


def test_dead_and_doubled_rows_leave_the_file(study):
    first = serve(study.path, url="https://example.org")
    header, one, two = first.links_file.read_text().splitlines()
    dead = f"rater-1,http://127.0.0.1:8000/#{'0' * 32},bcdfghjk"
    first.links_file.write_text("\n".join([header, dead, one, f"{one},sent", two]))
    serve(study.path, url="https://example.org")
    assert first.links_file.read_text().splitlines() == [header, f"{one},sent", two]
    assert study.path.with_name("study.db.links.old.csv").read_text().splitlines() == [dead, one]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_only_the_owner_can_read_them(tmp_path, models, weights):
    usual = os.umask(0)
    try:
        study_create(models, path := tmp_path / "s.db", weights=weights, documents=2)
        study_export(path, tmp_path / "t.csv", task="topic-intrusion")
        (tmp_path / "s.db.links.csv").write_text("of another study")
        serve(path)
        with open_study(path) as study, study.writing():
            study.rater(CROWD, "someone")
            modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()}
    finally:
        os.umask(usual)
    names = ["s.db", "s.db-journal", "s.db.links.csv", "s.db.links.old.csv", "t.csv"]
    assert modes == dict.fromkeys(names, 0o600)
