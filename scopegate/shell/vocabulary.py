"""The words that any committed log may hold: those of scopegate's own tables, and these."""

import re

from scopegate.shell.lexer import KEYWORDS
from scopegate.shell.programs.registry import CLASSIFIERS, PLAIN_READERS
from scopegate.shell.readings import GLOBAL_OPTIONS, NORMAL_NAMES
from scopegate.shell.wrappers import PREFIXES, SHELLS, WRAPPERS

_PROGRAMS = (
    "python python3 node deno ruby perl php java dotnet mvn gradle cmake ninja bazel just mise "
    "pytest unittest tox nox ruff mypy black pyright eslint prettier tsc jest vitest playwright "
    "gofmt rake rspec terraform vault psql mysql sqlite3 redis-cli az su eval trap chmod chown ln "
    "kill ps tar zip unzip dd systemctl pre-commit less more rmdir pkill killall man yq "
    "shellcheck gradlew rclone tmux screen pwsh"
)
_SUBCOMMANDS = (
    "add am annotate api apply archive audit auth bisect blame branch build cache cat-file check "
    "check-attr check-ignore check-ref-format checkout checkpoint checks cherry cherry-pick ci "
    "clean clear clippy clone close comment commit compose config count-objects create delete "
    "deploy describe destroy diff diff-files diff-index diff-tree dlx doctor down download drop "
    "edit exec explain feature fetch fmt for-each-ref format generate get get-url global hooks i "
    "image init inspect install issue label lint list lock log login logout logs ls-files "
    "ls-remote ls-tree mcp merge merge-base mod name-rev new notes outdated plan pop pr prune "
    "publish pull push range-diff rebase reflog release remote remove replan repo require reset "
    "restore rev-list rev-parse revert review ruleset run seal search shortlog show show-branch "
    "show-ref start stash stats status stop submodule switch sync tag test tidy tool undo "
    "uninstall up update upgrade upload var verify version vet view watch whatchanged widen "
    "workflow worktree"
)
# After one dash, only a list can tell `-rf` from `-pSECRET`.
_SHORT_OPTIONS = (
    "-rf -fr -la -al -lh -lah -rn -rl -ri -rni -rin -nE -iE -rnE -am -qm -qam -fd -fdx -df -lc "
    "-sL -sS -fsSL -xzf -czf -eu -euo -vv -name -iname -path -type -maxdepth -not -exec -execdir "
    "-delete -print -print0 -run -count -race -tags -r -f"
)
_LONG_OPTIONS = (
    "--abbrev-ref --agent --all-features --all-targets --allow --allow-unrelated-histories "
    "--append --assignee --atomic --autosquash --autostash --aws-sigv4 --base --body-data "
    "--body-file --bool --boot --branch --branches --break --build --cacert --capath --cert "
    "--check --check-chars --chown --cmd --collect-only --column --command --comments --commit "
    "--compile --compress-program --compressed --confine --conflict --connect-timeout "
    "--connect-to --contains --continue --continue-at --cookie --cookie-jar --count --cov "
    "--coverage --data-ascii --data-binary --data-raw --data-urlencode --debug --decorate "
    "--deepen --default --default-index --depth --dev --diff --diff-filter --directory-prefix "
    "--doh-url --draft --dump-header --editor --empty --exclude-dir --exclude-standard "
    "--exec-batch --execute --exit-code --ext-diff --extension --extra --fail --features --ff "
    "--ff-only --field-separator --files --files-with-matches --filters --fix --follow "
    "--fork-point --form-string --frozen --frozen-lockfile --get --get-all --get-regexp "
    "--get-urlmatch --glob --goal --graph --guess --head --heads --help --hidden --hostname "
    "--hostname-bin --http-password --http-user --iglob --ignore --ignore-case "
    "--ignore-interrupts --index --init-file --input-file --int --interface --issue --job --json "
    "--keep-base --keep-empty --keep-index --keep-redundant-commits --key --label --level --lf "
    "--lib --limit --limit-rate --line-length --line-number --list --literal-pathspecs --local "
    "--locked --log-failed --login --max-depth --max-filesize --max-redirs --max-time --maxfail "
    "--merged --mode --multiple --name-only --name-status --netrc-file --no-autosquash "
    "--no-autostash --no-cache --no-clobber --no-color --no-contains --no-create --no-edit "
    "--no-emit --no-fork-point --no-guess --no-index --no-keep-index --no-log --no-merged "
    "--no-merges --no-optional-locks --no-pager --no-patch --no-preserve --no-progress "
    "--no-rebase --no-recurse-submodules --no-squash --no-stat --no-tags --no-target-directory "
    "--no-track --noEmit --noprofile --noproxy --norc --null-data --numstat --oauth2-bearer "
    "--offline --one-file-system --oneline --origin --others --output-dir --output-document "
    "--output-file --paginate --parents --password --password-stdin --paths --points-at "
    "--porcelain --port --posix --post-data --post-file --pre --preproxy --preserve --pretty "
    "--preview --production --progress --proto --proxy-user --quit --range --rcfile --reason "
    "--rebase-merges --receive-pack --reference --referer --refs --regexp-extended --release "
    "--remote --repository-url --reset --resolve --restore --retry --retry-delay --retry-max-time "
    "--rm --rsh --run --sandbox --save --search --separate --set --shallow-since --short "
    "--shortstat --show-current --show-current-patch --show-origin --show-scope --show-token "
    "--show-toplevel --silent --since --skip-chars --skip-fields --slurp --socks4 --socks4a "
    "--socks5 --socks5-hostname --sort --start --stat --state --stderr --stdin --strict --subject "
    "--symref --tb --temporary-directory --test --tests --text --textconv --token --trace "
    "--trace-ascii --track --tries --type --unbuffered --unix-socket --unshallow --until "
    "--upload-pack --url --url-query --user-agent --username --verify --version --wait --watch "
    "--web --why --workflow --wrap --write --write-out"
)
_MARKS = (
    "- -- . .. {} ; + ] = == != 0 1 2 /dev/null /dev/stdout /dev/stderr HEAD pipefail localhost "
    "127.0.0.1"
)
_OPTIONS_OF_WRAPPERS = re.findall(r"--[a-z-]+", str([GLOBAL_OPTIONS, PREFIXES, WRAPPERS]))

KNOWN_WORDS = frozenset(
    f"{_PROGRAMS} {_SUBCOMMANDS} {_SHORT_OPTIONS} {_LONG_OPTIONS} {_MARKS}".split()
).union(
    KEYWORDS,
    CLASSIFIERS,
    PLAIN_READERS,
    GLOBAL_OPTIONS,
    PREFIXES,
    SHELLS,
    WRAPPERS,
    NORMAL_NAMES,
    _OPTIONS_OF_WRAPPERS,
)
