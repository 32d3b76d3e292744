"""Gives every test an empty folder, which is also its repository, and an empty schema `s`."""

import pytest

pytest.register_assert_rewrite("pipes")

from pipes import sql  # noqa: E402


@pytest.fixture(autouse=True)
def _clean_slate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DATA_DIR", str(tmp_path))
    sql("SET client_min_messages = warning; DROP SCHEMA IF EXISTS s CASCADE; CREATE SCHEMA s")
