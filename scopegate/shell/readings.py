"""Other spellings of a command, for a forbidden list to see."""

from scopegate.shell.arguments import Argument

_MOST_OPTIONS = 12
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


def without_global_options(program: str, words: list[str]) -> list[str]:
    valued = GLOBAL_OPTIONS.get(program.rstrip("3"), "").split()
    index = 0
    while index < len(words) and words[index].startswith(("-", "+")):
        index += 2 if words[index] in valued else 1
    return words[index:]


def readings_of(program: str, arguments: list[Argument]) -> list[str]:
    typed = [argument.text for argument in arguments]
    words = [a.text if a.value is None else a.value for a in arguments]
    rest = without_global_options(program, words)
    spellings = [typed, words, rest] if rest else [typed, words]
    # Most programs take options anywhere, and a pattern names them straight after the command.
    lead, tail = (rest[:1], rest[1:]) if program in GLOBAL_OPTIONS else ([], words)
    options = [n for n, word in enumerate(tail) if n and word.startswith("-")]
    for n in options[:_MOST_OPTIONS] if sum(map(len, tail)) < 4096 else ():
        spellings.append([*lead, tail[n], *tail[:n], *tail[n + 1 :]])
    operands = [word for word in tail if not word.startswith("-")]
    letters = "".join(word for word in tail if word.startswith("-") and not word.startswith("--"))
    if program == "git" and lead == ["push"]:
        spellings.append([*lead, *operands])
        if "f" in letters or "--force" in tail or any(word.startswith("+") for word in operands):
            spellings += [[*lead, force, *operands] for force in ("--force", "-f")]
    elif program == "rm" and ("r" in letters.lower() or "--recursive" in tail):
        forced = "f" in letters or "--force" in tail
        spellings += [[flag, *operands] for flag in (("-r", "-rf", "-fr") if forced else ("-r",))]
    return [" ".join([program, *spelling]) for spelling in spellings]
