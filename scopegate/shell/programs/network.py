"""The hosts that network tools, package managers and proxy variables reach."""

from scopegate.shell.analysis import Analysis, Presets, ProgramCall, mentions_approval
from scopegate.shell.arguments import Argument, Options
from scopegate.shell.hosts import remote_host, url_hosts
from scopegate.shell.readings import without_global_options

_CURL = (
    "-A -b -c -C -d -D -e -E -F -H -K -m -o -P -Q -r -t -T -u -U -w -x -X -y -Y -z --url --proxy "
    "--data --data-raw --data-binary --data-urlencode --data-ascii --json --form --form-string "
    "--header --output --output-dir --request --user --user-agent --referer --cookie --cookie-jar "
    "--max-time --connect-timeout --retry --retry-delay --retry-max-time --write-out --range "
    "--upload-file --dump-header --cacert --capath --cert --key --config --resolve --connect-to "
    "--max-redirs --limit-rate --proto --noproxy --unix-socket --oauth2-bearer --proxy-user "
    "--preproxy --socks4 --socks4a --socks5 --socks5-hostname --doh-url --max-filesize --stderr "
    "--interface --netrc-file --trace --trace-ascii --continue-at --url-query --aws-sigv4"
)
_WGET = (
    "-O -o -a -P -t -T -w -U -e -i -l -A -R -D -B -Q -I -X -n --output-document --output-file "
    "--directory-prefix --tries --timeout --wait --user-agent --header --post-data --post-file "
    "--user --password --method --body-data --body-file --referer --input-file --execute --level"
)
SSH_OPTIONS = "-b -B -c -D -e -E -F -i -I -J -l -L -m -o -O -p -Q -R -S -w -W"
_NETCAT = "-c -e -i -I -O -p -P -q -s -T -w -x -X --proxy"
_PROXIES = "--proxy --preproxy --socks4 --socks4a --socks5 --socks5-hostname --doh-url"
# For each tool: its options with a value, those that give an address, and those that hide some.
_TOOLS = {
    "curl": (_CURL, f"-x --url {_PROXIES}", "-K --config"),
    "wget": (_WGET, "-B", "-i -e --input-file --execute"),
    "ssh": (SSH_OPTIONS, "-J -W", "-F"),
    "sftp": ("-b -B -c -F -i -J -l -o -P -R -S", "-J", "-F"),
    "scp": ("-c -F -i -J -l -o -P -S", "-J", "-F"),
    "rsync": ("-e -f --rsh --exclude --include --filter --chown --port", "", ""),
    "ping": ("-c -i -I -s -t -w -W", "", ""),
    "dig": ("-t -p -c -b", "", "-f"),
    **dict.fromkeys(("nc", "ncat", "netcat"), (_NETCAT, "-x --proxy", "")),
}
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD")
_FETCHING = (
    "install i add ci update up upgrade download get fetch sync lock publish upload pull push "
    "login search outdated audit view dlx require create"
)
_GROUPS = ("pip", "mod", "tool", "image", "compose", "env", "global")
_REGISTRY = "-i --index-url --registry --default-index --repository-url"
APPROVAL = "an approval comment"


def classify_network_tool(call: ProgramCall) -> Presets:
    program, analysis = call.program, call.analysis
    valued, addressing, hiding = _TOOLS.get(program, ("", "", ""))
    options = Options(call.arguments, valued, in_order=program == "ssh")
    if not options.operands and not options.unsure and options.has("--version --help -V -h"):
        return ()
    note_approval(call)
    wanted = addressing.split()
    addresses = [value for name, value in options.given if value and name in wanted]
    addresses += _rerouted(options, analysis)
    if program in ("scp", "rsync"):
        for word in options.operands:
            hosts = [remote_host(value) for value in word.values or (word.known_start,)]
            analysis.hosts.update(dict.fromkeys(filter(None, hosts)))
            analysis.unknown_host |= not (word.values or any(hosts) or "/" in word.known_start)
    else:
        addresses += _addresses(program, options.operands)
        analysis.unknown_host |= not addresses
    analysis.unknown_host |= options.unsure or any(n in hiding.split() for n, _ in options.given)
    for address in addresses:
        note_address(address, analysis)
    return ()


def _addresses(program: str, operands: list[Argument]) -> list[Argument]:
    if program in ("curl", "wget", "aria2c"):
        return operands
    if program == "socat":
        sockets = [word.text.split(":") for word in operands]
        kinds = ("tcp", "udp", "ssl", "openssl", "tcp4", "tcp6")
        return [Argument(s[1]) for s in sockets if len(s) > 2 and s[0].lower() in kinds]
    if program == "dig":
        return [word for word in operands if "." in word.text or not word.values]
    return [word for word in operands if word.value not in _METHODS][:1]


def _rerouted(options: Options, analysis: Analysis) -> list[Argument]:
    """Return the hosts to which curl's or ssh's options send a connection, whatever the address."""
    hosts: list[str] = []
    for name, word in options.given:
        text = word.text if word else ""
        if name in ("--resolve", "--connect-to"):
            hosts += text.split(":", 2)[2:]
        elif name == "-o":
            setting, _, value = text.replace("=", " ").partition(" ")
            analysis.unknown_host |= setting.lower() == "proxycommand"
            hosts += [value] if setting.lower() in ("hostname", "proxyjump") else []
    return [Argument(host) for host in hosts if host]


def note_address(address: Argument, analysis: Analysis) -> None:
    values = () if address.vague else address.values
    start = address.known_start
    if not values and "/" in start.partition("://")[2 if "://" in start else 0]:
        values = (start,)  # the host ends before the computed part begins
    analysis.unknown_host |= not values or address.splits
    for value in values:
        for hop in [value] if "/" in value else value.split(","):
            hosts = url_hosts(hop)
            analysis.hosts.update(dict.fromkeys(hosts))
            analysis.unknown_host |= bool(hop) and not hosts and not hop.startswith("file:")


def classify_installer(call: ProgramCall) -> Presets:
    program = call.program.partition(".")[0]
    words = without_global_options(program, [word.text for word in call.arguments])
    command = next(iter(words[1:] if words and words[0] in _GROUPS else words), None)
    options = Options(call.arguments, _REGISTRY)
    fetches = command in _FETCHING.split() or (program, command) in (("go", "tidy"), ("yarn", None))
    if program in ("docker", "podman"):
        fetches = command in ("pull", "push", "login", "search")
    given = {name for name, _ in options.given}
    if not (fetches or program == "uvx") or given & {"--help", "-h", "--version"}:
        return ()
    for word in call.arguments:
        before, separator, rest = word.known_start.partition("://")
        if separator and not before.endswith("file"):
            call.analysis.hosts.update(dict.fromkeys(url_hosts("//" + rest)))
    names_registry = any("://" in (word.value or "") for word in options.values(_REGISTRY))
    call.analysis.unknown_host |= not (names_registry or given & {"--offline", "--no-index"})
    return ()


def note_proxy(assignment: Argument, analysis: Analysis) -> None:
    name, equals, _ = assignment.text.partition("=")
    if equals and name.lower() in ("http_proxy", "https_proxy", "all_proxy"):
        note_address(assignment.after(len(name) + 1), analysis)


def note_approval(call: ProgramCall) -> None:
    """Mark a call that posts as for a person only, if the line mentions `/scopegate approve`.

    The text may reach the program by a pipe or a file, so anywhere in the line counts.
    """
    values = (value for word in call.arguments for value in word.values)
    if call.analysis.mentions_approval or any(map(mentions_approval, values)):
        call.person_only = APPROVAL
