"""Other spellings of a command, for a forbidden list to see.

One of them is its normal form, in which options are taken apart, named in full and sorted:
`rm x -fR` is `¦ rm x ¦ ⟨ --force ⟩ ⟨ --recursive ⟩`. An entry becomes a pattern over that form.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import groupby, pairwise
from operator import methodcaller

from scopegate.shell.arguments import Argument, Options
from scopegate.shell.powershell import bare_name
from scopegate.shell.wrappers import SHELLS, unversioned

NORMAL_MARKS = ("¦", "⟨", "⟩")
# Options with a value that may come before a subcommand.
GLOBAL_OPTIONS = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env --attr-source",
    "gh": "-R --repo",
    "npm": "-C -w --prefix --workspace --registry --loglevel --userconfig --cache",
    "pnpm": "-C -F --dir --filter",
    "yarn": "--cwd",
    "pip": "--python --proxy --log --cache-dir --timeout --retries",
    "uv": "--directory --project --cache-dir",
    "cargo": "-C -Z --config --color",
    "go": "-C",
    "make": "-C -f --directory --file",
    "docker": "-H -c -l --host --context --config --log-level",
    "kubectl": "-n -s --namespace --context --kubeconfig --cluster --server --user",
    "helm": "-n --namespace --kube-context --kubeconfig",
    "aws": "--profile --region --output --endpoint-url",
    "gcloud": "--project --account",
    "apt-get": "-o -c -t",
}
# Other names of a command, each with its usual one.
_USUAL_NAMES = {
    "uv pip": "pip",
    "docker-compose": "docker compose",
    "docker container": "docker",
    "npm i": "npm install",
    "npm add": "npm install",
    "pnpm i": "pnpm install",
    "npm run-script": "npm run",
}
# Each option's names, with its normal name last. `=` takes a value, and `?` an attached one.
_FORCE = "-f,--force "
_RECURSIVE = "-r,-R,--recursive "
_MERGING = "-s,--strategy= -X,--strategy-option= -S,--gpg-sign? --no-verify --abort "
_INSTALLING = "-g,--global -D,--save-dev -f,--force -L,--location="
_OPTIONS = {
    "git add": _FORCE + "-A,--all -u,--update -p,--patch -n,--dry-run",
    "git am": "-n,--no-verify",
    "git branch": _FORCE + "-d,--delete -m,--move -c,--copy -r,--remotes -u,--set-upstream-to=",
    "git checkout": _FORCE + "-b= -B= --orphan= -p,--patch --ours --theirs",
    "git cherry-pick": _MERGING + "-n,--no-commit -m,--mainline=",
    "git clean": _FORCE + "-n,--dry-run -e,--exclude= -i,--interactive -q,--quiet",
    "git commit": "-n,--no-verify -a,--all --amend -m,--message= -F,--file= -t,--template= "
    "-C,--reuse-message= -c,--reedit-message= --fixup= --squash= --author= --date= --cleanup= "
    "--trailer= --pathspec-from-file= -u,--untracked-files? -S,--gpg-sign? --no-gpg-sign "
    "-s,--signoff --allow-empty --allow-empty-message -o,--only -i,--include",
    "git config": "--global --system --unset --unset-all -f,--file= -e,--edit",
    "git fetch": _FORCE + "-p,--prune --prune-tags -t,--tags",
    "git grep": "-e= -f= -A= -B= -C= -O,--open-files-in-pager?",
    "git log": "-S= -G= -n,--max-count= --grep= --author= -p,--patch",
    "git merge": _MERGING + "-m,--message= -F,--file= --squash --no-ff",
    "git pull": _MERGING + _FORCE + "-r,--rebase?",
    "git push": _FORCE + "--force-with-lease --force-if-includes -d,--delete -n,--dry-run --all "
    "--mirror --tags --prune --no-verify -u,--set-upstream -o,--push-option= --repo=",
    "git rebase": _MERGING + "-i,--interactive -x,--exec= --onto= --root --skip",
    "git reset": "--hard --soft --mixed --merge --keep",
    "git restore": "-s,--source= -S,--staged -W,--worktree",
    "git rm": _FORCE + "--cached",
    "git stash": "-m,--message= -u,--include-untracked -a,--all",
    "git switch": "-f,--discard-changes,--force -c,--create= -C,--force-create= -d,--detach",
    "git tag": _FORCE + "-d,--delete -a,--annotate -m,--message= -F,--file=",
    "git worktree": _FORCE + "-b= -B=",
    "rm": _FORCE + _RECURSIVE + "--no-preserve-root -d,--dir",
    "cp": _FORCE + _RECURSIVE + "-a,--archive -t,--target-directory=",
    "mv": _FORCE + "-t,--target-directory=",
    "ln": _FORCE + "-s,--symbolic",
    **dict.fromkeys(("chmod", "chown", "chgrp"), "-R,--recursive"),
    "sed": "-i,--in-place? -e,--expression= -f,--file=",
    **dict.fromkeys(("grep", "rg"), "-e,--regexp= -f,--file= -A= -B= -C= -m= -g="),
    "curl": "-k,--insecure -X,--request= -d,--data= -F,--form= -T,--upload-file= -H,--header= "
    "-o,--output= -O,--remote-name -u,--user= -L,--location -A= -b= -m= -w= -x=",
    "pytest": "-k= -m= -p= -c= -o= -n= -r= -W= -x,--exitfirst",
    "gh": "-t= -b,--body= -m= -F= -H= -q= --title=",
    "gh api": "-X,--method= -f,--raw-field= -F,--field= -H,--header= -q,--jq=",
    **dict.fromkeys(("npm", "pnpm"), _INSTALLING),
    "pip": "-U,--upgrade -r,--requirement= -e,--editable= -i,--index-url= -y,--yes",
    **dict.fromkeys(("docker rm", "docker rmi"), _FORCE + "-v,--volumes"),
    **dict.fromkeys(("docker system", "docker image", "docker volume"), _FORCE + "-a,--all"),
    "docker compose": "-v,--volumes -d,--detach",
    "docker run": "-v,--volume= -e,--env= -p,--publish= -u,--user= -d,--detach --name= --network=",
    "kubectl": "-n,--namespace= -A,--all-namespaces -f,--filename= -l,--selector= -o,--output=",
}
NORMAL_NAMES = frozenset(re.findall(r"--[a-z-]+", " ".join(_OPTIONS.values())))
# Options, each with its value, that stand for others.
_SHORTHANDS = {
    ("git branch", "-D", ""): "--delete --force",
    ("git branch", "-M", ""): "--move --force",
    ("git branch", "-C", ""): "--copy --force",
    ("git push", "--mirror", ""): "--mirror --force",
    ("npm", "--location", "global"): "--global",
}
_ABBREVIATING = ("git", "rm", "cp", "mv", "ln", "chmod", "chown", "chgrp", "sed")
# These programs read `-run` as one option, and not as `-r -u -n`.
_WITHOUT_CLUSTERS = (
    "go gofmt find java javac mvn terraform tofu gcc g++ cc clang openssl ffmpeg xcodebuild "
    "dotnet sqlite3 pwsh powershell"
)
# What follows their first operand belongs to the script.
INTERPRETERS = SHELLS | {"python", "node", "ruby", "perl", "php"}
_MOST_TARGETS = 32
_Option = tuple[str, str]  # its normal name, and its value or ""


def without_global_options(program: str, words: list[str]) -> list[str]:
    valued = GLOBAL_OPTIONS.get(program.rstrip("3"), "").split()
    index = 0
    while index < len(words) and words[index].startswith(("-", "+")):
        index += 2 if words[index] in valued else 1
    return words[index:]


def words_of(arguments: list[Argument]) -> list[str]:
    return [a.text if a.value is None else a.value for a in arguments]


def possible_words(arguments: list[Argument]) -> Iterator[list[str]]:
    """Yield lists of the words that the program may receive.

    Each guess at a computed word is in at least one of them.
    """
    words = words_of(arguments)
    yield words
    if (from_here := [word.removeprefix("./") or word for word in words]) != words:
        yield from_here
    guesses = {n: a.guesses for n, a in enumerate(arguments) if a.computed and a.value is None}
    for turn in range(max(map(len, guesses.values()), default=0)):
        guessed = {n: some[turn % len(some)] for n, some in guesses.items() if some}
        yield [each for n, word in enumerate(words) for each in guessed.get(n, [word])]


def readings_of(program: str, words: list[str]) -> list[str]:
    """Return the spellings of a command that a forbidden list is matched against.

    They use each of the program's names, with and without the options around its subcommands.
    """
    readings = []
    for name in _names_of(program):
        readings.append(" ".join([name, *(without_global_options(name, words) or words)]))
        for tool, *rest in _spellings(name, words):
            readings.append(text := " ".join([tool, *rest]))
            if " -" not in text and tool not in ("git", "make"):
                continue
            operands, options = _taken_apart(tool, rest)
            if options:
                readings.append(" ".join(["¦", tool, *operands, "¦", *map(_marked, options)]))
            readings += (" ".join([tool, *each]) for each in _each_target(tool, operands))
    return readings


@lru_cache
def _names_of(program: str) -> tuple[str, ...]:
    """Return the program's name, and the plainer names that it also goes by.

    `Git.exe` is `git`, `python3.12` is `python3` and `python`, and `vercel@9` is `vercel`.
    """
    name = "" if "/" in program else bare_name(program).partition("@")[0]
    older = [name.partition(".")[0], unversioned(name)] if name[-1:].isdigit() else []
    return tuple(dict.fromkeys([program, *filter(None, [name, *older])]))


def _spellings(program: str, words: list[str]) -> Iterable[tuple[str, ...]]:
    spellings = [(program, *words)]
    if program == "git" or not (program in GLOBAL_OPTIONS or program in _USUAL_NAMES):
        return spellings
    # No table has all their options, so each is read both with and without a value.
    for rest in filter(
        None, (without_global_options(program, words), _after_valued_options(words))
    ):
        subcommand, *later = rest
        for tail in (later, without_global_options(program, later), _after_valued_options(later)):
            spellings.append((program, subcommand, *(tail or later)))
    for spelling in spellings[:]:
        for count in (1, 2):
            if usual := _USUAL_NAMES.get(" ".join(spelling[:count])):
                spellings.append((*usual.split(), *spelling[count:]))
    return dict.fromkeys(spellings)


def _after_valued_options(words: list[str]) -> list[str]:
    for index, (before, word) in enumerate(pairwise(["", *words])):
        if not (word.startswith("-") or (before.startswith("-") and "=" not in before)):
            return words[index:]
    return []


def _each_target(program: str, operands: list[str]) -> Iterator[list[str]]:
    """Yield the operands of `make` or `git push` again, with one target at a time.

    `make a b` makes `b`, and `git push origin a +HEAD:b` pushes to `b`.
    """
    if program == "make":
        yield from ([target] for target in operands[:_MOST_TARGETS])
    elif (program, *operands[:1]) == ("git", "push"):
        yield operands
        for refspec in operands[2:_MOST_TARGETS]:
            yield [*operands[:2], re.sub(r"\A\+?(?:[^:]+:)?(?:refs/heads/)?(?=\w)", "", refspec)]


def normal_pattern(program: str, words: list[str]) -> str | None:
    """Return a pattern for the normal form of each command with these operands and options."""
    if words and re.fullmatch(r"-\w+\*", words[-1]):
        words = [*words[:-1], words[-1][:-1], "*"]
    operands, options = _taken_apart(program, words)
    names_global = program == "git" and without_global_options(program, words) != words
    # In `git push * +*` the pattern is the refspec, which the typed form already matches.
    typed = any(word.startswith("-") for word in words)
    if not (options and typed) or names_global or any(name == "-*" for name, _ in options):
        return None
    is_open = words[-1].endswith("*")
    if is_open and not "".join(operands).endswith("*"):
        operands.append("*")
    head = " ".join(["¦", program, *operands, "¦"]).replace(" * ¦", " *¦")
    # No further option makes a forced push or a removal a different act.
    if is_open or "*" in words or program == "rm" or operands[:1] == ["push"]:
        marked = (f"⟨ {name} {value} ⟩" if value else f"⟨ {name} *⟩" for name, value in options)
        return "*".join([head, *marked, ""])
    return " ".join([head, *map(_marked, options)])


def _marked(option: _Option) -> str:
    return " ".join(filter(None, ["⟨", *option, "⟩"]))


@cache
def _known_options(command: str) -> tuple[dict[str, str], str]:
    """Return each option's normal name, and those that take a value, spelled for `Options`."""
    normal, valued = dict[str, str](), []
    for option in _OPTIONS.get(command, "").split():
        names = option.rstrip("=?").split(",")
        normal |= dict.fromkeys(names, names[-1])
        valued += [name + option[-1].strip("=") for name in names if option[-1] in "=?"]
    return normal, " ".join(valued)


def _with_operands_joined(words: list[str]) -> list[str]:
    """Join each run of operands, after its first, into one word for `Options` to sort.

    Only the first, which follows an option, can be that option's value.
    """
    pieces: list[str] = []
    for are_options, group in groupby(words, methodcaller("startswith", "-")):
        run = list(group)
        pieces += run if are_options or len(run) < 3 else [run[0], "\0".join(run[1:])]
    return pieces


def _taken_apart(program: str, words: list[str]) -> tuple[list[str], list[_Option]]:
    """Return a command's operands, with any subcommand, and its sorted options."""
    tool, rest = unversioned(program), without_global_options(program, words)
    command = " ".join([tool, *rest[:1]])
    command = command if command in _OPTIONS else tool
    normal, valued = _known_options(command)
    if program == "git":  # its own `-c` is not that of `git commit`
        words = rest
    else:
        valued += " " + GLOBAL_OPTIONS.get(tool, "")

    def in_full(word: str) -> str:
        name, equals, value = word.partition("=")
        if name.startswith("--") and name != "--" and tool in _ABBREVIATING:
            longer = [known for known in normal if known.startswith(name)]
            return min(longer, key=len, default=name) + equals + value
        if re.match(r"-[^-].", word) and not normal and word[:2] not in valued.split():
            is_cluster = re.fullmatch(r"-[A-Za-z]{2,5}", word)
            return word if is_cluster and program not in _WITHOUT_CLUSTERS.split() else "-" + word
        return word

    pieces = _with_operands_joined(words)
    arguments = {piece: Argument(in_full(piece)) for piece in set(pieces)}
    parsed = Options([arguments[piece] for piece in pieces], valued, in_order=tool in INTERPRETERS)
    operands = [word for operand in parsed.operands for word in operand.text.split("\0")]
    options = {
        (normal.get(name, name), value.text if value else "") for name, value in parsed.given
    }
    for option in tuple(options):
        if names := _SHORTHANDS.get((command, *option)):
            options = options - {option} | {(name, "") for name in names.split()}
    for sign, name in (("+", "--force"), (":", "--delete")) if command == "git push" else ():
        if any(operand.startswith(sign) and operand != ":" for operand in operands):
            options.add((name, ""))
    return operands, sorted(options)
