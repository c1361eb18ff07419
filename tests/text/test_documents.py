import gzip
from pathlib import Path

import pytest

from kg.errors import InputError, TooLargeError
from kg.text import documents
from kg.text.documents import Document, read_documents


def read(sources):
    errors = []
    return [(one.id, one.text) for one in read_documents(sources, errors.append)], errors


def test_a_string_is_text_even_where_a_file_has_that_name(tmp_path):
    (path := tmp_path / "a.txt").write_text("secret")
    assert read(str(path))[0] == [("1", str(path))]
    assert read(path)[0] == [(str(path), "secret")]


def test_documents_and_mappings_pass_through():
    assert read([Document("a", "x"), {"id": 7, "text": "y"}])[0] == [("a", "x"), ("7", "y")]


@pytest.mark.parametrize("name", ["a.jsonl", "a.JSONL", "a.jsonl.gz", "a.txt"])
def test_json_lines_as_people_save_them(tmp_path, name):
    raw = '\ufeff{"id": "a", "text": "uno ñ"}\r\n\r\n{"id": "b", "text": "two", "title": "t"}'.encode()
    (path := tmp_path / name).write_bytes(gzip.compress(raw) if name.endswith("gz") else raw)
    assert read(path) == ([("a", "uno ñ"), ("b", "two")], [])
    assert list(read_documents(path))[1].fields == {"title": "t"}


def test_a_bad_line_is_named_without_its_text_and_the_others_are_kept(tmp_path):
    lines = [
        b'{"text": "one"}',
        b'{"text": "secret',
        b'{"body": "secret"}',
        b'{"text": "secret \xe9"}',
        b'{"text": "two"}',
    ]
    (path := tmp_path / "a.jsonl").write_bytes(b"\n".join(lines))
    found, errors = read(path)
    assert [text for _, text in found] == ["one", "two"]
    assert [str(error).split(": ")[0] for error in errors] == [f"{path}:{line}" for line in (2, 3, 4)]
    assert "secret" not in str(errors)


def test_a_folder_gives_its_text_files_in_order(tmp_path):
    for name in ("b.txt", "a.TXT", ".hidden.txt", "picture.png"):
        (tmp_path / name).write_text(name)
    assert [text for _, text in read(tmp_path)[0]] == ["a.TXT", "b.txt"]


@pytest.mark.parametrize(("raw", "cause"), [("riñón".encode("latin-1"), "not UTF-8"), ("a".encode("utf-16"), "UTF-16")])
def test_another_encoding_is_refused_with_its_cause(tmp_path, raw, cause):
    (path := tmp_path / "a.txt").write_bytes(raw)
    with pytest.raises(InputError, match=cause):
        list(read_documents(path))


def test_text_given_as_a_file_name_is_not_echoed():
    (error,) = read(Path("The liver is secret."))[1]
    assert "secret" not in str(error)


def test_a_document_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 100)
    (path := tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"a\n" * 1000))
    with pytest.raises(TooLargeError):
        list(read_documents(path))
