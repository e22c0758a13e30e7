import json
import sys

import pytest

from scopegate.core.change import Change
from scopegate.inputs.manifests import names as manifest_names
from scopegate.inputs.manifests.compare import new_dependencies
from scopegate.inputs.manifests.read import load_reader

UNKNOWN = ()
POETRY = '[tool.poetry.group.dev.dependencies]\npython = "3"\nA_b = "1"\n'
SETUP = "[options]\npython_requires = >=3.9\ninstall_requires =\n  a>1\n"
GO = "module m\n\ngo 1.22\n\nrequire (\n\ta.test/x v1.0.0 // indirect\n)\n"
BUMPED = GO.replace("v1.0.0", "v1.1.0")
SCRIPT = '#!/usr/bin/env uv\n# /// script\n# dependencies = [\n#   "a>1",\n# ]\n#\n# ///\n# More.\n'


@pytest.mark.parametrize(
    ("path", "old", "new", "added"),
    [
        (
            "web/package.json",
            '{"dependencies": {"a": "1"}}',
            '{"devDependencies": {"a": "2"}}',
            None,
        ),
        ("package.json", "{}", '\ufeff{"peerDependencies": {"@s/b": "1"}}', ("@s/b",)),
        (
            "package.json",
            '{"dependencies": {"a": "1"}}',
            '{"dependencies": {"a": "npm:b@1"}}',
            ("a (npm:b)",),
        ),
        ("package.json", "{}", '{"dependencies": [', UNKNOWN),
        ("package.json", "{}", "[]", UNKNOWN),
        (
            "requirements.txt",
            "A_b==1 \\\n  --hash=sha256:1\n",
            "# note\r\na-b[x]>=2 ; os_name=='nt'\r\n",
            None,
        ),
        ("requirements-dev.txt", "a\n", "a\nb  # new\n", ("b",)),
        (
            "requirements/ci.txt",
            "a\n",
            "a\n-e git+https://x.test/b@v1\n",
            ("-e git+https://x.test/b",),
        ),
        (
            "pyproject.toml",
            '[project]\ndependencies = ["a>1"]',
            '[project]\ndependencies = ["a>2"]',
            None,
        ),
        (
            "pyproject.toml",
            "",
            '[project.optional-dependencies]\nx = ["b"]\n[dependency-groups]\ny = ["c"]',
            ("b", "c"),
        ),
        ("pyproject.toml", "", '[build-system]\nrequires = ["b"]', ("b",)),
        ("pyproject.toml", POETRY, POETRY + 'c = {version = "1"}', ("c",)),
        ("pyproject.toml", "", "[project", UNKNOWN),
        ("Cargo.toml", '[dependencies]\na = "1"', '[dependencies]\na = {version = "2"}', None),
        (
            "Cargo.toml",
            '[dependencies]\na = "1"',
            '[target.x.dev-dependencies]\na = {package = "b"}',
            ("b",),
        ),
        ("go.mod", GO, GO.replace("x v1.0.0", "x/v2 v2.0.0"), None),
        ("go.mod", GO, GO + "require b.test/y v0.1.0\n", ("b.test/y",)),
        ("go.mod", GO, GO + "require (\n", UNKNOWN),
        ("requirements-dev.txt", "", "-r requirements.txt", None),
        ("package.json", "{}", '{"overrides": {"a": "2", "b": {"c": "npm:z@1"}}}', ("c (npm:z)",)),
        ("pyproject.toml", "", '[tool.uv.sources]\na = {git = "u"}', ("a (u)",)),
        ("Cargo.toml", "", '[patch.crates-io]\na = {git = "u"}', ("a (u)",)),
        ("setup.cfg", SETUP, SETUP.replace("3.9", "3.11").replace(">1", ">2"), None),
        ("setup.cfg", SETUP, SETUP + "[flake8]\nmax-line-length = 100%\n", None),
        ("setup.cfg", SETUP, SETUP + "  b ; os_name=='nt'\n", ("b",)),
        ("setup.cfg", SETUP, SETUP + "[options.extras_require]\nx = b; c\n", ("b", "c")),
        ("setup.cfg", SETUP, SETUP + "[easy_install]\nindex-url = http://u\n", ("http://u",)),
        ("setup.cfg", "", "[options]\ninstall_requires = file: requirements.txt", None),
        ("setup.cfg", "", "[options]\ninstall_requires = file: a.in", ("-r (a.in)",)),
        ("setup.cfg", SETUP, SETUP + "[options]\n", UNKNOWN),
        ("go.mod", GO, BUMPED + "require b.test/y v0.1.0 // indirect\n", None),
        ("go.mod", GO, BUMPED + "require b.test/y v0.1.0 // not indirect\n", ("b.test/y",)),
        ("go.mod", GO, GO + "require b.test/y v0.1.0 // indirect\n", ("b.test/y",)),
        ("go.mod", GO, BUMPED + "replace a.test/x => b.test/y v1.0.0\n", ("a.test/x (b.test/y)",)),
        ("x.py", SCRIPT, SCRIPT.replace(">1", ">2") + "print()\n", None),
        ("x.py", SCRIPT, SCRIPT.replace("a>1", "b").replace("\n", "\r\n"), ("b",)),
        ("x.py", "", '\ufeff# /// script\n# dependencies = ["a"]\n# ///', ("a",)),
        ("bin/x", "print()", SCRIPT, ("a",)),
        ("x.py", SCRIPT, SCRIPT.replace("#\n", '# tool.uv.index-url = "u"\n'), ("u",)),
        ("x.py", SCRIPT, SCRIPT.replace("]", ""), UNKNOWN),
        ("x.py", "", SCRIPT.replace("# ///\n", ""), None),
        ("x.md", "", SCRIPT, None),
        ("pyproject.toml", "", '[tool.uv.dependency-groups]\na = {requires-python = "3"}', None),
        ("pyproject.toml", "", '[tool.linter]\nignored-dependencies = ["a"]', None),
        ("pyproject.toml", "", '[tool.hatch.envs.x]\ndependencies = ["a"]', ("a",)),
        ("pyproject.toml", "", '[tool.setuptools.dynamic]\ndependencies.file = "a"', ("-r (a)",)),
        ("Cargo.toml", "", '[lints.rust]\nunused_crate_dependencies = {level = "warn"}', None),
        ("Gemfile", "a", "b", UNKNOWN),
        ("notes.txt", "a", "b", None),
    ],
)
def test_new_dependencies(path, old, new, added):
    change = Change(path, None, 1, 1, "100644", "100644", old, new)
    assert new_dependencies([change], lambda text: [text.encode()]).get(path) == added


def compare(before, after, encode=str.encode, piece=1 << 20):
    """`after` holds the edited files; None deletes one."""

    def read(text):
        data = encode(text)
        return [data[at : at + piece] for at in range(0, len(data), piece)]

    def side(text):
        return ("000000", "") if text is None else ("100644", text)

    changes = []
    for path, text in after.items():
        (old_mode, old), (new_mode, new) = side(before.get(path)), side(text)
        changes.append(Change(path, None, 1, 1, old_mode, new_mode, old, new))
    files = {path: text for path, text in (before | after).items() if text is not None}
    return new_dependencies(changes, read, lambda: files)


def pom(body, name="app"):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<project xmlns="urn:pom"><groupId>us</groupId>'
        f"<artifactId>{name}</artifactId><version>1.0</version>{body}</project>"
    )


def needs(group, name, version):
    return (
        f"<dependencies><dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>"
        f"<version>{version}</version></dependency></dependencies>"
    )


URL = "https://x.test/r"
# By file: its text, with a bump from 1.0 and a place for one more line.
TEMPLATES = {
    "pom.xml": pom(needs("g", "a", "1.0") + "\nHERE"),
    "build.gradle": (
        "ext.v = '1.0'\nrun('1.0')\ndependencies {\n api \"g:a:$v\"\n api 'g:c:1.0'\nHERE\n}"
    ),
    "settings.gradle.kts": 'plugins {\n id("p.a") version "1.0"\n}\nHERE\n',
    "gradle/libs.versions.toml": '[libraries]\na = "g:a:1.0"\nHERE',
    "gradle.properties": "v=1.0\nHERE",
    "Gemfile": "source 'https://g.test'\ngem 'a', '~> 1.0' # why\nHERE\n",
    "a.gemspec": "Gem::Specification.new do |s|\n s.add_dependency 'a', '1.0'\nHERE\nend\n",
    "composer.json": '{"require": {"v/a": "1.0"}HERE}',
    "A.csproj": '<Project>\n<PackageReference Include="A" Version="1.0"/>HERE</Project>',
    "packages.config": '<packages><package id="A" version="1.0"/>HERE</packages>',
    "NuGet.Config": "<configuration>HERE</configuration>",
    "pnpm-workspace.yaml": "catalog:\n  a: 1.0\nHERE",
    "package.json": '{"dependencies": {"a": "1.0"}HERE}',
    ".npmrc": "save-exact=true\nHERE",
    ".yarnrc.yml": "nodeLinker: pnp\nHERE",
    "pip.conf": "[global]\nHERE",
    "uv.toml": "HERE",
    "pyproject.toml": '[project]\ndependencies = ["a==1.0"]\nHERE',
    "requirements/a/b.txt": f"a==1.0\nc @ git+{URL}@v1.0\nHERE",
    "Cargo.toml": '[dependencies]\na = "1.0"\nHERE',
    ".cargo/config.toml": "HERE",
    "go.work": "go 1.0\nHERE",
    "yarn.lock": 'a@1.0:\n  resolved "https://r.test/a-1.0.tgz"\nHERE',
    "Gemfile.lock": "GEM\n  remote: https://r.test/\nHERE",
    "composer.lock": '{"packages": [HERE]}',
}
ADDITIONS = [
    ("pom.xml", needs("g", "b", "1"), ("g:b",)),
    ("pom.xml", f"<repositories><repository><url>{URL}</url></repository></repositories>", (URL,)),
    ("pom.xml", f"<scm><url>{URL}</url></scm>", None),
    ("pom.xml", "<open>", UNKNOWN),
    ("build.gradle", "api group: 'g', name: 'b', version: '1'", ("g:b",)),
    ("build.gradle", "api(platform('g:b:1')) { exclude group: 'x' }", ("g:b",)),
    ("build.gradle", "api 'g:a:1',\n 'g:b:1'", ("g:b",)),
    ("build.gradle", "api project(':lib') // api 'g:b:1'\n/* api 'g:d:1' */", None),
    ("build.gradle", 'api "g:$name:1"', UNKNOWN),
    ("build.gradle", 'api "g:a:${fetch()}"', UNKNOWN),
    ("build.gradle", "api files('b.jar')", UNKNOWN),
    ("settings.gradle.kts", 'plugins { kotlin("jvm") version "2" }', ("org.jetbrains.kotlin.jvm",)),
    ("settings.gradle.kts", f'repositories {{ maven {{ url = uri("{URL}") }} }}', (URL,)),
    ("settings.gradle.kts", 'include(":lib")\nplugins { `java-library` }', None),
    ("settings.gradle.kts", f'apply(from = "{URL}")', UNKNOWN),
    ("gradle/libs.versions.toml", 'b = {group = "g", name = "b"}', ("g:b",)),
    ("gradle.properties", f"repoUrl={URL}", (URL,)),
    ("Gemfile", "group :test do\n gem 'b', require: false\nend", ("b",)),
    ("Gemfile", f"gem 'a',\n :git => '{URL}.git'", (f"a ({URL})",)),
    ("Gemfile", "gem 'a', path: '../a'", ("a (../a)",)),
    ("Gemfile", "ruby '3.3'\ngem 'a', platforms: %i[mri] unless java\n# gem 'b'", None),
    ("Gemfile", "gem 'b', old ? '1' : '2'", ("b",)),
    ("Gemfile", "eval_gemfile 'more'", UNKNOWN),
    ("Gemfile", "gem 'a', eval 'more'", UNKNOWN),
    ("Gemfile", "gem 'a' if eval('more')", UNKNOWN),
    ("a.gemspec", "s.add_development_dependency(%q<b>.freeze, ['>= 0'])", ("b",)),
    ("a.gemspec", "s.metadata = {\n 'k' => 'v',\n}", None),
    ("composer.json", ', "require-dev": {"v/b": "1", "ext-json": "*"}', ("v/b",)),
    ("composer.json", f', "repositories": [{{"type": "vcs", "url": "{URL}"}}]', (URL,)),
    ("A.csproj", '<PackageVersion Include="a;B"/>', ("b",)),
    ("A.csproj", f"<RestoreSources>$(RestoreSources);{URL}</RestoreSources>", (URL,)),
    ("A.csproj", '<ProjectReference Include="lib\\B.csproj"/>', None),
    ("packages.config", '<package id="B"/>', ("b",)),
    ("NuGet.Config", f'<packageSources><add key="k" value="{URL}"/></packageSources>', (URL,)),
    ("pnpm-workspace.yaml", "catalogs:\n  next:\n    a: 2\n    b: 1", ("b",)),
    ("pnpm-workspace.yaml", "packageExtensions:\n  a:\n    dependencies: {b: 1}", ("b",)),
    ("pnpm-workspace.yaml", "x: &x [*x]", UNKNOWN),
    ("package.json", ', "workspaces": ["packages/*", "../out"]', ("../out",)),
    ("package.json", ', "devDependencies": {"b": "workspace:../b"}', ("b (../b)",)),
    ("package.json", ', "resolutions": {"a": "patch:a@npm%3A1.1#./a.patch"}', None),
    (".npmrc", "@s:registry=https://me:secret@x.test/r/", (f"@s ({URL})",)),
    (".yarnrc.yml", f"npmScopes:\n  s:\n    npmRegistryServer: {URL}", (URL,)),
    ("pip.conf", f"extra-index-url =\n  {URL}\ntimeout = 9", (URL,)),
    ("uv.toml", f'[[index]]\nurl = "{URL}"', (URL,)),
    ("pyproject.toml", f'[[tool.poetry.source]]\nurl = "{URL}"', (URL,)),
    ("pyproject.toml", '[tool.uv.sources]\na = {path = "../a"}', ("a (../a)",)),
    ("pyproject.toml", '[tool.uv]\nconstraint-dependencies = ["b<2"]', None),
    ("requirements/a/b.txt", f"--extra-index-url {URL}\n-r ../base.txt\n-e .", (URL,)),
    ("Cargo.toml", '[dev-dependencies]\na = {registry = "r"}', ("a (r)",)),
    (".cargo/config.toml", f'[source.m]\nregistry = "{URL}"', (URL,)),
    ("go.work", "use (\n ./lib\n ../out\n)\nreplace a => b v1.0.0", ("../out", "a (b)")),
    ("yarn.lock", f'b@1:\n  resolved "{URL}"', ("x.test",)),
    ("Gemfile.lock", "GIT\n  remote: git@x.test:o/r.git", ("x.test",)),
    ("composer.lock", f'{{"homepage": "http://h.test", "dist": {{"url": "{URL}"}}}}', ("x.test",)),
]
SAVED = {
    "plain": str.encode,
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(("path", "line", "added"), ADDITIONS)
def test_a_bump_passes_and_hides_no_addition(path, line, added, saved):
    before = {path: TEMPLATES[path].replace("HERE", "")}
    bumped = TEMPLATES[path].replace("1.0", "2.5").replace('version="2.5" enc', 'version="1.0" enc')
    assert compare(before, {path: bumped.replace("HERE", "")}, SAVED[saved]) == {}
    assert compare(before, {path: bumped.replace("HERE", line)}, SAVED[saved]).get(path) == added


def test_xml_entities_are_not_expanded():
    text = '<!DOCTYPE p [<!ENTITY e "x">]><project>&e;</project>'
    assert compare({}, {"pom.xml": text}) == {"pom.xml": UNKNOWN}


def test_a_name_moves_between_files_of_one_ecosystem():
    before = {"requirements.txt": "a\n", "build.gradle": "dependencies { api 'g:a:1' }"}
    after = {
        "requirements.txt": None,
        "pyproject.toml": '[project]\ndependencies = ["A"]',
        "build.gradle": "dependencies { api libs.g.a }",
        "gradle/libs.versions.toml": '[libraries]\ng-a = "g:a:1"',
        "package.json": '{"dependencies": {"a": "1"}}',
    }
    assert compare(before, after) == {"package.json": ("a",)}


WORKSPACES = {
    "package.json": '{"workspaces": ["js/*"]}',
    "js/lib/package.json": '{"name": "lib", "version": "1.0.0"}',
    "js/lib/fixture/package.json": '{"name": "fixture", "version": "1.0.0"}',
    "pnpm-workspace.yaml": "packages: [unlinked]",
    "unlinked/package.json": '{"name": "unlinked", "version": "1.0.0"}',
    "pom.xml": pom("<modules><module>lib</module></modules>"),
    "lib/pom.xml": pom("", "lib"),
    "lib/Cargo.toml": '[package]\nname = "lib"',
    "lib/go.mod": "module us/lib",
    "old/Cargo.toml": '[dependencies]\nlib = "1"',
    "src/Core/Core.csproj": "<Project/>",
    "vendor/Theirs/Theirs.csproj": "<Project/>",
}
REFERENCE = '<Project><ItemGroup><ProjectReference Include="%s"/></ItemGroup></Project>'


@pytest.mark.parametrize(
    ("path", "text", "added"),
    [
        ("js/app/package.json", '{"dependencies": {"lib": "^1.0.0"}}', None),
        ("js/app/package.json", '{"dependencies": {"lib": "^2.0.0"}}', ("lib",)),
        ("js/app/package.json", '{"dependencies": {"fixture": "*"}}', ("fixture",)),
        ("js/app/package.json", '{"dependencies": {"unlinked": "*"}}', ("unlinked",)),
        ("js/app/package.json", '{"overrides": {"a": "file:../lib"}}', ("a (../lib)",)),
        ("app/pom.xml", pom(needs("${project.groupId}", "lib", "${project.version}")), None),
        ("app/Cargo.toml", '[dependencies]\nlib = {path = "../lib"}', None),
        ("app/Cargo.toml", '[dependencies]\nlib = "1"', ("lib",)),
        ("old/Cargo.toml", '[dependencies]\nlib = {path = "../lib"}', ("lib (../lib)",)),
        ("app/go.mod", "require us/lib v0.0.0\nreplace us/lib => ../lib", None),
        ("go.work", "replace them/x => ./lib", ("them/x (./lib)",)),
        ("t/T.csproj", REFERENCE % "$(SrcRoot)Core\\Core.csproj", None),
        ("t/T.csproj", REFERENCE % "$(Here)/../src/Core/Core.csproj", None),
        ("t/T.csproj", REFERENCE % "$(Sdk)Other.csproj", ("$(Sdk)Other.csproj",)),
        ("t/T.csproj", REFERENCE % "$(V)Theirs.csproj", ("$(V)Theirs.csproj",)),
    ],
)
def test_own_packages(path, text, added):
    assert compare(WORKSPACES, {path: text}).get(path) == added


def test_an_own_package_is_found_in_the_repository(repo):
    repo.begin("approvals_required: [new_dependency]", WORKSPACES)
    repo.commit({"js/app/package.json": '{"dependencies": {"lib": "*"}}'})
    assert repo.check()["reasons"] == []
    repo.commit({"js/app/package.json": '{"dependencies": {"other": "*"}}'})
    assert repo.check()["reasons"] == ["approval_required:new_dependency"]


def test_only_scripts_that_declare_dependencies_are_read():
    changes = [Change(name, None, 1, 0, "000000", "100644", "", name) for name in ("a.py", "b.py")]
    read = {"b.py": [SCRIPT.encode()]}.__getitem__
    assert new_dependencies(changes, read, search=lambda *_: ["b.py"]) == {"b.py": ("a",)}


def test_a_script_is_found_among_many_files(repo):
    repo.begin("approvals_required: [new_dependency]")
    repo.commit({f"m{number}.py": "print()\n" for number in range(120)})
    assert repo.check()["reasons"] == []
    repo.write({"tools/[é] x.py": SCRIPT})
    assert repo.check()["reasons"] == ["approval_required:new_dependency"]


def lock(count, host):
    packages = {
        f"p{n}": {
            "resolved": f"https://{host if n == count - 1 else 'r.test'}/p{n}.tgz",
            "deprecated": f"See https://d{count}.test",
            "funding": [{"type": "t", "url": f"https://f{count}.test"}] * (n % 3),
        }
        for n in range(count)
    }
    return json.dumps({"packages": packages}, indent=2)


@pytest.mark.parametrize("piece", [7, 100, 4097, 1 << 20])
@pytest.mark.parametrize(("host", "added"), [("r.test", None), ("x.test", ("x.test",))])
def test_only_download_hosts_count_wherever_a_lock_file_is_cut(piece, host, added):
    path = "package-lock.json"
    found = compare({path: lock(50, "r.test")}, {path: lock(90, host)}, piece=piece)
    assert found.get(path) == added


def test_a_lock_file_has_no_size_limit():
    piece = (b'  resolved "https://r.test/a.tgz"\n  integrity ' + b"A" * 4000 + b"\n") * 260
    change = Change("yarn.lock", None, 1, 1, "100644", "100644", "old", "new")
    sides = {"old": [piece], "new": [piece] * 70}
    assert new_dependencies([change], sides.get) == {}


def test_every_format_names_a_reader():
    formats = (*manifest_names.FORMATS, manifest_names.SCRIPT, manifest_names.REQUIREMENTS)
    assert all(callable(load_reader(form.reader)) for form in formats if form.reader)


@pytest.mark.parametrize(
    ("path", "text", "declares"),
    [
        ("src/a.py", "x = 1\n", False),
        ("tool.py", SCRIPT, True),
        ("package.json", '{"dependencies": {"a": "1"}}', True),
    ],
)
def test_the_readers_load_only_for_a_file_that_needs_them(repo, path, text, declares):
    repo.begin("approvals_required: [new_dependency]\ncontent_checks: off")
    repo.write({path: text})
    script = "import sys, scopegate.cli as cli; cli.main(['check']); print(*sys.modules)"
    words = repo.run(sys.executable, "-c", script).stdout.split()
    assert ("approval_required" in words) == declares
    assert ("scopegate.inputs.manifests.read" in words) == declares
    assert ("scopegate.inputs.manifests.npm" in words) == (path == "package.json")
    assert ("scopegate.inputs.manifests.python" in words) == (path == "tool.py")
    assert "xml.etree" not in words
