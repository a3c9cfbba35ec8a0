import hashlib
import io
import shutil
import tarfile
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import call, contents, succeed

from retinaseg.data.layouts import LAYOUTS, Archive


@pytest.fixture
def server(datasets, tmp_path, monkeypatch):
    """STARE's three flat archives, published on the loopback address."""
    served = tmp_path / "served"
    served.mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        address, archives = f"http://127.0.0.1:{http.server_port}", []
        for folder in sorted((datasets / "STARE").iterdir()):
            path = served / f"{folder.name}.tar"
            with tarfile.open(path, "w") as tar:
                for file in folder.iterdir():
                    tar.add(file, file.name)
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            archives.append(Archive(f"{address}/{path.name}", digest))
        monkeypatch.setitem(LAYOUTS, "stare", replace(LAYOUTS["stare"], archives=tuple(archives)))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("RETINASEG_DATA")
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        http.shutdown()


def test_download_then_check_without_downloading(server, datasets):
    assert "20 images" in succeed("data", "STARE").out
    expected = {Path(name).name: data for name, data in contents(datasets / "STARE").items()}
    assert contents("data/STARE") == expected
    shutil.rmtree(server)
    assert "checked" in succeed("data", "stare").out


def test_a_wrong_sum_or_a_failed_download_leaves_nothing(server):
    with (server / "labels-vk.tar").open("ab") as file:
        file.write(b"x")
    call("data", "stare").refused("labels-vk.tar", "SHA-256")
    (server / "labels-vk.tar").unlink()
    call("data", "stare").refused("404", "--archive")
    assert not list(Path("data").iterdir())


def test_given_archives_must_make_the_whole_dataset(server):
    call("data", "stare", "--archive", server / "stare-images.tar").refused("no label")
    succeed("data", "stare", "--archive", *server.iterdir())
    before = contents("data")
    call("data", "stare", "--archive", *server.iterdir()).refused("not empty")
    assert contents("data") == before


def test_drive_is_unpacked_from_the_users_zip_of_zips(datasets):
    call("data", "drive", "--root", "here").refused("drive.grand-challenge.org", "--archive")
    with zipfile.ZipFile("datasets.zip", "w") as outer:
        for part in ("training", "test"):
            buffer = io.BytesIO()
            with zipfile.ZipFile(buffer, "w") as inner:
                for name, data in contents(datasets / "DRIVE" / part).items():
                    if part == "training" or "manual" not in name:
                        inner.writestr(f"{part}/{name}", data)
            outer.writestr(f"{part}.zip", buffer.getvalue())
    printed = succeed("data", "drive", "--root", "here", "--archive", "datasets.zip").out
    assert "40 images" in printed
    assert "no test labels" in printed


def test_an_archive_stays_inside_its_folder():
    with zipfile.ZipFile("bad.zip", "w") as bundle:
        bundle.writestr("../../escaped.txt", "x")
    call("data", "drive", "--root", "here", "--archive", "bad.zip").refused("outside")
    assert list(Path().iterdir()) == [Path("bad.zip")]
    Path("bad.zip").write_text("<html>Please log in</html>")
    call("data", "drive", "--root", "here", "--archive", "bad.zip").refused("not a whole zip")
