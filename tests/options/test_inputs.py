import pytest

from spidey_project.base.errors import UsageError
from spidey_project.options.inputs import build_config, read_text

TEXT = "# Сайты, которые нужно проверить, с <meta charset=koi8-r>\nhttp://a.test/новости\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
def test_a_file_is_read_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "t").write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    assert read_text(str(tmp_path / "t")) == TEXT


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "cp1252"])
def test_a_file_that_would_be_misread_is_refused(tmp_path, encoding):
    (tmp_path / "t").write_bytes("http://a.test/café".encode(encoding))
    with pytest.raises(UsageError, match="save the file as UTF-8"):
        read_text(str(tmp_path / "t"))


def test_a_targets_file_with_no_url_is_named(tmp_path):
    (tmp_path / "sites").write_text("# none yet\n")
    with pytest.raises(UsageError, match="sites lists no URL"):
        build_config({"targets": str(tmp_path / "sites")})
