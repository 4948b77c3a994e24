"""Seeds from local git repositories, and from a mock of GitHub's search."""

import base64
import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from evalkit.benchmarks.repoedit.authoring.repositories import RemoteSources
from evalkit.benchmarks.repoedit.authoring.seeds import read_seeds
from evalkit.errors import InputError
from tests.benchmarks.repoedit.authoring import author
from tests.command import evalkit
from tests.provider import Provider

CODE = (author.SEED / ".meta/box_office.py").read_text()
MIT = "Permission is hereby granted, free of charge, to any person\nobtaining a copy of this"


def git(folder, *arguments):
    who = ("-c", "user.name=a", "-c", "user.email=a@a.invalid")
    return subprocess.check_output(["git", "-C", folder, *who, *arguments], text=True).strip()


def commit(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "change")
    return git(folder, "rev-parse", "HEAD")


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALKIT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    git(tmp_path, "init", "-q", "repo")
    commit(tmp_path / "repo", {"a.py": CODE, "LICENSE": MIT})
    return tmp_path / "repo"


class Hub(BaseHTTPRequestHandler):
    """Answers searches, and serves the repository to those who give the password."""

    def do_GET(self):
        url, login = urlsplit(self.path), self.headers["Authorization"]
        if url.path == "/search/repositories":
            self.server.searches.append((parse_qs(url.query), login))
            head, body = b"", json.dumps({"items": self.server.items}).encode()
        elif login == f"Basic {base64.b64encode(b'me:s3cret').decode()}":
            variables = {"GIT_PROJECT_ROOT": self.server.root, "GIT_HTTP_EXPORT_ALL": "1"}
            variables |= {"PATH_INFO": url.path, "QUERY_STRING": url.query}
            variables |= {"REQUEST_METHOD": self.command}
            variables |= {"CONTENT_TYPE": self.headers["Content-Type"] or ""}
            sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
            said = subprocess.check_output(
                ["git", "http-backend"], input=sent, env=os.environ | variables
            )
            head, body = said.split(b"\r\n\r\n", 1)
            head += b"\r\n"
        else:
            self.wfile.write(b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic\r\n\r\n")
            return
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + head + b"\r\n" + body)

    do_POST = do_GET


@pytest.fixture
def hub(repo):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.root, server.items, server.searches = str(repo.parent), [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def read(source, remotes=None):
    seeds = read_seeds([str(source)], author.SEED / "out", remotes)
    return {seed.id: seed.provenance for seed in seeds}


def holders(folder, secret):
    return [p for p in folder.rglob("*") if p.is_file() and secret.encode() in p.read_bytes()]


def test_each_seed_has_its_origin_commit_and_nearest_licence(repo):
    shutil.copytree(author.SEED, repo / "seats")
    files = {"own.go": f"// SPDX-License-Identifier: MIT OR Apache-2.0\n{CODE}"}
    files |= {"third/b.py": CODE, "third/COPYING": "All mine.", "broken/.meta/config.json": "{"}
    head = commit(repo, files)
    seeds = read(repo.as_uri())
    assert {(each.origin, each.commit) for each in seeds.values()} == {(repo.as_uri(), head)}
    assert {each.path: each.licence for each in seeds.values()} == {
        "a.py": "MIT",
        "seats": "MIT",
        "own.go": "MIT OR Apache-2.0",
        "third/b.py": "NOASSERTION",
    }


def test_a_folder_of_a_checkout_has_its_commit_if_git_tracks_it(repo):
    head = commit(repo, {"src/b.py": CODE})
    git(repo, "remote", "add", "origin", "https://me:s3cret@host.invalid/a.git")
    (repo / "src/new.py").write_text(CODE)
    seeds = read(repo / "src")
    assert (
        seeds["b.py"].describe() == f"src/b.py of https://host.invalid/a.git at {head[:12]} (MIT)"
    )
    assert seeds["new.py"].commit is None


def test_a_tag_or_a_commit_can_be_named(repo):
    first = git(repo, "rev-parse", "HEAD")
    git(repo, "tag", "-am", "one", "v1")
    commit(repo, {"b.py": CODE})
    for ref in ("v1", first):
        assert [each.commit for each in read(f"{repo.as_uri()}#{ref}").values()] == [first]


def test_links_do_not_lead_out_of_a_clone(repo, tmp_path):
    shutil.copytree(author.SEED, tmp_path / "private")
    (repo / "seats").mkdir()
    for link, target in {"b.py": ".meta/box_office.py", "seats/.meta": ".meta", "all": ""}.items():
        (repo / link).symlink_to(tmp_path / "private" / target)
    commit(repo, {})
    assert read(repo.as_uri()).keys() == {"a.py"}
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_symlink()]


@pytest.mark.parametrize(
    "source",
    [
        "--upload-pack=touch ran",
        "ext::touch ran",
        "ssh://-oProxyCommand=touch%20ran/a",
        "REPO#--upload-pack=touch ran",
        "HUB//me:s3/cret@HOST/repo",
        "HUB//me:s3#cret@HOST/repo",
        "HUB//me:wrong-s3cret@HOST/repo",
        "HUB//s3cret@HOST/repo",
        "HUB//HOST/repo?token=s3cret",
        "me:s3cret@HOST/repo",
    ],
)
def test_a_bad_url_runs_nothing_and_shows_no_password(source, repo, hub, monkeypatch):
    monkeypatch.chdir(repo)
    source = source.replace("REPO", repo.as_uri()).replace("HUB", "http:")
    with pytest.raises(InputError, match="--seeds") as refused:
        read(source.replace("HOST", urlsplit(hub.url).netloc))
    assert "cret" not in str(refused.value)
    assert not list(repo.parent.rglob("ran"))


def test_a_search_is_made_once_and_passes_over_what_cannot_be_fetched(repo, hub, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "t0ken")
    head = commit(repo, {"LICENSE": "Unusual words."})
    hub.items = [
        {"clone_url": f"{repo.as_uri()}-gone", "license": None},
        {"clone_url": repo.as_uri(), "license": {"spdx_id": "Zlib"}},
    ]
    first = RemoteSources(github_url=hub.url, max_repos=2)
    seeds = read("github:topic:a b&c", first)
    assert (seeds["a.py"].commit, seeds["a.py"].licence) == (head, "Zlib")
    query = {"q": ["topic:a b&c"], "sort": ["stars"], "per_page": ["2"]}
    assert not holders(repo.parent, "t0ken")

    commit(repo, {"b.py": CODE})
    shutil.rmtree(repo.parent / "cache")
    assert read("github:topic:a b&c", RemoteSources(first.pins, hub.url)) == seeds
    assert hub.searches == [(query, "Bearer t0ken")]


@pytest.mark.slow
def test_a_job_keeps_its_commit_and_no_password(repo, hub, tmp_path):
    git(repo, "config", "--global", "credential.helper", f"store --file {tmp_path}/stored")
    head, made = git(repo, "rev-parse", "HEAD"), tmp_path / "made"
    url = f"{hub.url.replace('//', '//me:s3cret@')}/repo"
    with Provider(author.reply) as provider:
        brief = ("--mutants", 0, "--repeats", 1)
        command = author.command(provider, "--seeds", url, "--out", made, *brief, count=1)
        provider.fault = lambda call: "500" if "Write the stubs" in call.prompt else None
        stopped = evalkit(*command, status=1)
        commit(repo, {"a.py": f"{CODE}# Later."})
        provider.fault = lambda call: None
        ran = evalkit(*command)
    assert ran.json["repositories"] == [
        {"origin": f"{hub.url}/repo", "commit": head, "licence": None}
    ]
    (config,) = made.rglob("config.json")
    (seed,) = json.loads(config.read_text())["seeds"]
    assert (seed["origin"], seed["commit"], seed["licence"]) == (f"{hub.url}/repo", head, "MIT")
    assert {path.name for path in holders(made, head[:12])} >= {"dialogues.jsonl", "review.csv"}
    assert not holders(tmp_path, "s3cret")
    assert "s3cret" not in f"{stopped}{ran}"
