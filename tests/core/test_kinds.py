import pytest

from scopegate.core.kinds import kind_of

PATHS = {
    "code": "src/app.py src/latest.go src/Contest.java lib/attests/a.rb src/docs/view.ts",
    "tests": "tests/a.py a/b_test.go a/b.spec.ts src/FooTests.cs App.Tests/A.cs test/data/a.md",
    "docs": "README.md docs/conf.py LICENSE pkg/guide.rst test_plan.md",
    "config": ".gitignore tsconfig.json Dockerfile web/vite.config.ts",
    "dependencies": "uv.lock a/package.json go.sum requirements-dev.txt requirements/base.txt",
    "CI": ".github/workflows/test.yml .gitlab-ci.yml Jenkinsfile .circleci/config.yml",
    "generated": "dist/index.js api/a.pb.go a_pb2.py web/app.min.js src/generated/a.ts",
    "assets": "web/logo.svg",
}


@pytest.mark.parametrize("kind", PATHS)
def test_a_path_tells_its_kind(kind):
    paths = PATHS[kind].split()
    assert {path: kind_of(path) for path in paths} == dict.fromkeys(paths, kind)
