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
unset PIP_PREFIX PIP_ROOT PIP_TARGET PIP_USER

# Leave the workspace: pyenv and its like choose a Python by the files in the current folder.
cd "$RUNNER_TEMP"
cd "$(mktemp -d scopegate.XXXXXX)"

base=
for candidate in python3 python python3.{14,13,12,11} \
  "${RUNNER_TOOL_CACHE:-.}"/Python/3.*/*/{bin/python3,python.exe}; do
  if "$candidate" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
  then
    base=$candidate
    break
  fi
done
[[ $base ]] || fail "no Python 3.11+ with venv was found. Add actions/setup-python before this step."

"$base" -I -m venv venv || fail "$base could not make a virtual environment."
python=$PWD/venv/bin/python
[[ -e $python ]] || python=$PWD/venv/Scripts/python.exe

"$python" -I -m pip install -q --disable-pip-version-check --no-input --no-deps \
  --only-binary :all: -r "$GITHUB_ACTION_PATH/../requirements.txt" ||
  fail "pip could not install the requirements. Set PIP_INDEX_URL if this runner needs a mirror."

printf 'python=%s\npath=%s\n' "$python" "$PATH" >>"$GITHUB_OUTPUT"
