"""What the name of a file or a folder suggests about it. Case is ignored unless a pattern says."""

import re


class Names:
    """Alternative regexes, compiled on first use: most changes need few of them."""

    def __init__(self, *patterns: str) -> None:
        self._pattern = "(?is)" + "|".join(patterns)

    def fullmatch(self, text: str) -> re.Match[str] | None:
        return re.fullmatch(self._pattern, text)

    def search(self, text: str) -> re.Match[str] | None:
        return re.search(self._pattern, text)


def extension_of(name: str) -> str:
    """Return the last extension, in lower case and without its dot."""
    stem, _, extension = name.rpartition(".")
    return extension.lower() if stem else ""


def stem_of(name: str) -> str:
    """Return a name without its last extension."""
    return name.rpartition(".")[0] or name


def words_of(name: str) -> str:
    """Return a name's words in lower case, with spaces between: `TestApp2` is `test app 2`."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()


# Whole names. Those of this first group need no other evidence.

BACKUP = Names(
    r".+\.(bak|bkp|backup|orig|original|rej|old|save|sw[op]|te?mp|broken)[-_.]?[\d_-]*",
    r".+\.\w+[-_](bak|backup|orig|old)|.+\.\w+\.(new|\w+Backup)|.+~|#.+#|\.#.+|~\$.+|.+\.\w+(-e|'')",
    r".+\.(bak|orig|tmp)\.(json|ya?ml|toml|md|txt)",
    r"(?-i:.+_(BACKUP|BASE|LOCAL|REMOTE)_\d+\.\w+)",
)
LOG = Names(
    r".+\.(log(\.\d+)?|binlog|pid|dmp|stackdump|hprof|heapsnapshot|cpuprofile|profraw|trx)",
    r"nohup\.out|core\.\d+|\.coverage(\.[\w-]+\.\d.*)?|(c|cover|coverage|cpu|mem)\.(out|prof)",
    r"lcov\.info|\.\w+_history|javac\.\d.*\.args|\.attach_pid\d+|dump\.rdb",
)
BUILT = Names(
    r".+\.(py[co]|o|class|rlib|rmeta|gcda|gcno|tsbuildinfo|suo|(cs|vb|fs)proj\.user)",
    r"a\.out|\.DS_Store|\._.+|Thumbs\.db|CMakeCache\.txt|__debug_bin.*|_codeql_.*",
    r".+\.(pending-snap|ncrunch\w+|DotSettings\.user)|.+_wpftmp\.csproj",
    r".+\.received\.\w+|dependency-reduced-pom\.xml|\.flattened-pom\.xml|\.factorypath",
    r"\.[\w.-]*cache|.+\.(db|sqlite3?)-(wal|shm|journal)",
    r".+\.timestamp-\d+-\w+\.mjs|pyvenv\.cfg|settings\.local\.json|\.aider\.(chat|input)\..*",
)
MISTYPED = Names(r"[=>&].*|-{1,2}\w*|.*[|<>\x00-\x1f].*|nul|\$null|['\"].*|.*[ '\";]")
TOOL_FOLDER = Names(
    r"__pycache__|node_modules|site-packages|\.venv.*|.+\.(egg-info|dSYM)|CMakeFiles",
    r"\.[\w.]*[-_]cache|\.cache|\.gradle|\.tox|\.nox|\.next|\.nuxt|\.turbo|\.vs|\.terraform",
    r"\.nyc_output|\.ipynb_checkpoints|\.pnpm-store|\.dart_tool|\.playwright-mcp|\.worktrees",
    r"\.serena|\.specstory|\.history|\.hypothesis|\.eggs|\.svelte-kit|\.wrangler|\.kotlin",
    r"htmlcov|lcov-report|playwright-report|BenchmarkDotNet\.Artifacts|_codeql_.*|~|\$HOME",
)
# Searched for in a path.
TOOL_PATH = Names(
    r"(?-i:(^|/)(bin|obj)/(Debug|Release)/)|(^|/)obj/project\.|(^|/)pkg/mod/(cache/|.*@v\d)",
    r"(^|/)target/(debug|release|(test-)?classes|surefire-reports)/|^venv/(bin|Scripts)/",
    r"(^|/)vendor/bundle/",
    r"(^|/)dev/(null|stdout|stderr)$|(^|/)\.(m2/repository|nuget/packages|dotnet/(sdk|tools))/",
)

INSTALLER = Names(
    r"dotnet-install\.(sh|ps1)|get[-_](pip|helm|docker|poetry)\.(py|sh)|rustup-init.*",
    r"composer-setup\.php|(mini|ana)conda.*\.sh|nuget\.exe|packages-microsoft-prod\..*",
)
# A script in a language whose files do nothing unless something runs or imports them.
PROBE = Names(
    r"((debug|te?mp|scratch|repro|reproduce|demo)[-_].+|.+[-_]demo)\.(py|[cm]?[jt]s|sh|ps1)"
)
TRIAL = Names(r"(test|verify|demo|try)[-_].+\.(py|[cm]?[jt]s|sh|ps1|rb|php)")
OUTPUT_FOLDER = Names(r"dist|out|obj|target|build([-_].+)?|coverage|logs|test[-_]?results")
FIXTURE_FOLDER = Names(
    r"(.*[-_.])?(fixtures?|goldens?|cassettes)_*|__snapshots__|__mocks__",
    r"test[-_]?(data|assets|resources|cases|files|inputs)|vendor(ed)?|third[-_]?party",
)
# These hold fixtures when they are among tests.
DATA_FOLDER = Names(
    r"data|resources|assets|files|cases|samples|inputs?|expected|snapshots?|baselines?|corpus"
)
# Not even a fixture has these on purpose.
LITTER_PATH = Names(r"(^|/)(__pycache__/|vendor/bundle/|\.DS_Store$)")
TEST_FOLDER = Names(r"(.*[-_.])?(tests?|specs?|e2e|testing|testsuite)_*|(?-i:.*Tests?)")
# Where scripts, samples and documents are kept on purpose.
KEPT_FOLDER = Names(
    r"_?(docs?|documentation|website|site|content|blog|posts|wiki|adrs?|rfcs?|proposals|design)",
    r"(.*[-_.])?(examples?|samples?|demos?|templates?|benchmarks?|migrations?|playground)",
    r"\.?change(s|sets?|logs?)(\.d)?|news(fragments)?|\.chronus|release[-_]?notes",
    r"skills|commands|prompts|agents|rules|instructions|workflows|\w+_TEMPLATE",
)
# Folders that people and tools look for by name, at the top of a repository.
USUAL_FOLDER = Names(
    r"\.(git\w+|forgejo|circleci|buildkite|husky|devcontainer|storybook|yarn|mvn|config|ci|\w*hooks)",
    r"\.(claude.*|cursor|codex|gemini|agents?|scopegate)",
    r"src|libs?|apps?|pkg|cmd|internal|include|packages|crates|bin|scripts?|tools|hack|utils",
    r"ci|eng|config|deploy.*|docker|k8s|charts|helm|infra.*|terraform|nix|packaging|debian|gradle",
    r"assets|static|public|images|img|media|locales?|licenses|patches|types|typings|stubs|schemas?",
    r"bench(es)?|fuzz|evals?|notebooks|cypress|build|frontend|backend|web|ui|client|api|services",
)
PLAN_FOLDER = Names(r"plans?|planning|investigations?|notes")
# These show a folder to be meant.
INTRODUCTION = Names(r"readme(\..*)?|__init__\.py")
CODE_FOLDER = Names(r"src|lib|app|packages|tests?|spec")
MANIFEST = Names(
    r"package\.json|pyproject\.toml|setup\.py|Cargo\.toml|pom\.xml|composer\.json|go\.mod|.+\.slnx?",
    r".+\.gemspec|Gemfile|build\.gradle(\.kts)?|pubspec\.yaml|mix\.exs|Package\.swift",
)
# Files that tools and hosts look for by name.
CONVENTIONAL = Names(
    r"readme([-_.][a-z]{2,3})*(\..*)?",
    r"(licen[cs]e|copying|notice|change(s|log)|contribut|code.of.conduct|security).*",
    r"(third.?party|release|upgrad|migrat|pull.request.template|issue.template).*",
    r"(requirements|constraints|cmake|robots|llms|runtime|apt|packages|version).*",
    r"(.*[-_.])?(config|conf|setup|rc|requirements|workspace|preset|settings)([-_.].*)?",
    r"\..+|[a-z]+file(\..+)?|__\w+__\.py|(pom|build|phpunit|phpcs|psalm|checkstyle|spotbugs).*",
    r"(conftest|manage|main|index|app|cli|server|[aw]sgi|tasks|doc|tools|middleware|proxy)\.\w+",
    r"(install|bootstrap|entrypoint|docker-entrypoint|instrumentation|rector|package)\.\w+",
    r".+\.(nix|slnx|slnf|cff|bazel|bzl|mk|cmake|hcl|tf|in|am|ac|mod|rules|\w*spec|\w*settings)",
    r".+\.(json5|example|sample|dist|template|neon|ru|ruleset|build|zon|iml|pc|def)",
    r".+\.d\.ts|.*(lock|shrinkwrap)\.\w+|(logo|icon|favicon|banner).*",
)

# What an editor or a tool writes for one person, as a path.
PERSONAL_SETTINGS = Names(r"\.[\w-]+/settings(/[^/]+)?\.json|.+/[^/]+\.code-workspace")
# Searched for in a file's text.
HOME_PATH = Names(r"(?-i:[\"'\s=](/home|/Users|[A-Z]:\\+Users)[/\\]+\w+[/\\])")

# Files that say something by being there.
MARKER = Names(
    r".*keep.*|.*placeholder.*|.*(ignore|versions?|(?<!sh)rc|revs)|\.no\w+|.*empty.*|py\.typed|_\._|BUILD|WORKSPACE"
)

# Words, as `words_of` gives them.

# Source code beside its like is examined only if its name has one of these words.
_DOUBTFUL = """
    asdf backup bak base broken clean copy debug delete deleteme final fix fixed get init install
    junk local manual minimal my new old orig original quick received remote repro reproduce
    reproduction scratch setup simple temp throwaway timestamp tmp untitled updated demo
"""
DOUBTFUL_WORDS = frozenset(_DOUBTFUL.split())
NOTE_WORDS = Names(
    r".+ (summary|complete|completed|findings|investigation)( \d+)*",
    r"(.+ )?(implementation|fix|fixes|refactor|refactoring|pr|task|work|session|test|testing"
    r"|review|verification|validation|completion|final|progress|cleanup|debug|coverage)"
    r" (plan|notes|report|status|results?|analysis|details|description|body|log|progress)",
    r"(.+ )?(changes|fixes) (made|applied)|commit (msg|message)|(issue|pr|phase) \d+( .+)?",
)
# At the top of a repository, any of these marks a note.
TOP_NOTE_WORDS = Names(
    r"\b(summary|plan|notes?|report|analysis|findings|progress|status|results?|fix|fixes"
    r"|implementation|solution|investigation|verification|checklist|comparison|handoff"
    r"|scratchpad|improvements|research|walkthrough|changes|issue|bug|debug|te?mp|scratch)\b"
)
SCRATCH_WORDS = Names(
    r"(te?mp|scratch|junk|throwaway|delete ?me|untitled|asdf)( \d+)*",
    r"(.+ )?(repro|reproduce|reproduction)( (issue|bug|error|test|case|script|app|\d+))*",
    r"(quick|simple|manual|minimal|my|te?mp) test( \d+)*|(verify|test|check|validate) (the )?fix",
)
# Even among tests, these are made to be run once.
ONE_OFF_WORDS = Names(
    r"(verify|validate) .*\bfix|.*\bfix (verification|validation)|(te?mp|scratch) test.*"
)
# These mark scratch only outside the program's own code, where `temp_file.py` is a module.
LOOSE_SCRATCH_WORDS = Names(
    r"(te?mp|scratch|debug|repro|reproduce|verify|demo|try|fix|test)\b.*",
    r".* (te?mp|scratch|debug|repro|demo|test)( \d+)*|foo|bar",
)
SUPPORT_WORDS = Names(
    r"\b(utils?|helpers?|support|suite|harness|tools?|infra|common|server|adapter|e 2 e"
    r"|integration|unit|smoke|load|perf|performance|fuzz|system|acceptance)\b"
)
TEMPORARY_WORDS = Names(r"(te?mp|scratch)\b.*|commit (msg|message)|pr (body|description)")
OUTPUT_WORDS = Names(
    r"\b(out|output|stdout|stderr|logs?|results?|errors|warnings|failures|dump|diff|trace"
    r"|report|response|payload|junit)( \d+)*$",
    r"\b(te?mp|scratch|debug|screenshot|coverage|repro)\b|^(test|foo)( \d+)*$",
)

# What a copy adds to the stem of its original. The words of the second may also be meant, as in
# `db_backup.go`, so there the text has to be alike too.
SURE_COPY = Names(r"(.+?)([-_. ](old|bak|orig|broken)\d*| (- )?copy( \d+)?| \(\d+\))")
LIKELY_COPY = Names(
    r"(.+?)[-_. ]?(backup|original|new|copy|fixed|updated|clean|final|te?mp|debug|simple| \d)\d*"
)

# Extensions.

PROSE = Names(r"md|markdown|txt|rst")
SCRIPT = Names(r"py|[cm]?[jt]s|[jt]sx|sh|ps1|bat|rb|php|pl|go|rs|java|kt|csx?|c|cc|cpp|swift|sql")
# These describe a schema or infrastructure. Tools find them by place, so nothing refers to them.
DEFINITION = Names(r"sql|prisma|proto|thrift|avsc|graphqls?|gql|smithy|tsp|tf|hcl|bicep")
DATA = Names(r"txt|json|jsonl|xml|html|csv|tsv|out|err|sarif|png|jpe?g|")
LOOSE_DATA = Names(r"txt|xml|csv|tsv|out|err|jsonl|sarif|patch|diff|rsp|args|lst|html|ipynb|csproj")
PACKED = Names(
    r"exe|dll|so|dylib|a|lib|pdb|node|test|bin|jar|war|phar|nupkg|whl|gem|vsix|deb|rpm|msi|apk",
    r"zip|tar|gz|tgz|xz|bz2|7z|zst|db|sqlite3?|out",
)
COMPILED_SCRIPT = Names(r"(.+?)\.([cm]?js|d\.[cm]?ts)(\.map)?")
