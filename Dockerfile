# The runner builds this in each job, with no build arguments. Tests swap the base.
ARG BASE_IMAGE=python:3.13-slim-trixie
FROM ${BASE_IMAGE} AS build

RUN apt-get update -qq \
    && apt-get install -qq -y --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/*

COPY requirements.txt /app/
RUN python3 -m venv /opt/venv \
    && /opt/venv/bin/pip install -q --no-cache-dir --no-deps --only-binary :all: \
        -r /app/requirements.txt \
    && /opt/venv/bin/pip check \
    && /opt/venv/bin/pip uninstall -q -y pip

COPY entrypoint.py /app/
COPY scopegate /app/scopegate
RUN /opt/venv/bin/python -I -m compileall -q /app/scopegate

# Remove what the action never runs: manuals, Perl, the installers, Python's tools for developers,
# and git's servers and mail. dpkg's list of packages stays, for scanners.
RUN rm -rf /usr/share/doc /usr/share/man /usr/share/info /usr/share/locale \
        /usr/bin/perl* /usr/share/perl* /usr/lib/*/perl* /usr/lib/*/libperl* \
        /usr/bin/apt* /usr/bin/sqv /usr/lib/apt /usr/lib/*/libapt* /var/lib/dpkg/info \
        /var/cache/* /var/log/* /usr/share/python-wheels /usr/local/include \
        /usr/bin/scalar /usr/bin/git-shell /usr/share/gitweb \
    && cd /usr/lib/git-core \
    && rm -f scalar git-daemon git-shell git-imap-send git-sh-i18n--envsubst \
        git-http-backend git-http-fetch git-http-push \
    && cd "$(python3 -I -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && rm -rf ensurepip idlelib pydoc_data tkinter turtledemo site-packages/pip* \
    && ln -sf /usr/bin/git /usr/lib/git-core/git

# A file that a later layer removes is still downloaded, so the image is one layer of what is left.
FROM scratch
COPY --from=build / /
ENV PATH=/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8

# No shell in front: dash drops variables with a hyphen, such as INPUT_COMMAND-LOG.
ENTRYPOINT ["/opt/venv/bin/python", "-I", "/app/entrypoint.py"]
