# shellcheck shell=bash
# Make a virtual environment for the entry point. The workspace may hold the change under review,
# so nothing in it may run, be imported or configure pip.
set -euo pipefail

fail() {
  echo "::error title=scopegate::Could not check: $1"
  exit 2
}

# Compares files rather than names, since Windows spells one folder in several ways.
in_workspace() {
  local path=$1
  until [[ $path -ef $GITHUB_WORKSPACE ]]; do
    [[ $path == *[/\\]* ]] || return 1
    path=${path%[/\\]*}
  done
}

trusted=()
IFS=: read -ra folders <<<"$PATH"
for folder in "${folders[@]}"; do
  if [[ $folder == /* ]] && ! in_workspace "$folder"; then trusted+=("$folder"); fi
done
PATH=$(IFS=: && echo "${trusted[*]}")

if in_workspace "${PIP_CONFIG_FILE:-}"; then unset PIP_CONFIG_FILE; fi
# These would send the packages somewhere else.
unset PIP_PREFIX PIP_ROOT PIP_TARGET
export PIP_USER=0
# The runner's pip fills the environment from outside it.
export PIP_REQUIRE_VIRTUALENV=0 PIP_ROOT_USER_ACTION=ignore

# Leave the workspace: pyenv and its like choose a Python by the files in the current folder.
cd "$RUNNER_TEMP"
cd "$(mktemp -d scopegate.XXXXXX)"

# Succeeds if the Python is new enough, and has a way to install packages.
usable() {
  "$1" -I -c '
import sys
from importlib.util import find_spec
sys.exit(sys.version_info < (3, 11) or not (find_spec("pip") or find_spec("ensurepip")))
' 2>/dev/null
}

base=
for candidate in python3 python python3.{14,13,12,11} \
  "${RUNNER_TOOL_CACHE:-.}"/Python/3.*/*/{bin/python3,python.exe}; do
  if usable "$candidate"; then
    base=$candidate
    break
  fi
done
[[ $base ]] || fail "no Python 3.11+ with pip was found. Add actions/setup-python before this step."

# Putting pip into the environment would take longer than all the rest.
"$base" -I -m venv --without-pip venv || fail "$base could not make a virtual environment."
python=$PWD/venv/bin/python
[[ -e $python ]] || python=$PWD/venv/Scripts/python.exe
packages=$("$python" -I -c 'import sysconfig; print(sysconfig.get_path("purelib"), end="")')

installer=$base
if ! "$base" -I -c 'import pip' 2>/dev/null; then
  "$python" -I -m ensurepip >/dev/null || fail "$base has no pip, and could not install one."
  installer=$python
fi

# The one run that follows compiles only the modules that it imports.
"$installer" -I -m pip install -q --disable-pip-version-check --no-input --no-deps --no-compile \
  --only-binary :all: --target "$packages" -r "$GITHUB_ACTION_PATH/../requirements.txt" ||
  fail "pip could not install the requirements. Set PIP_INDEX_URL if this runner needs a mirror."

printf 'python=%s\npath=%s\n' "$python" "$PATH" >>"$GITHUB_OUTPUT"
