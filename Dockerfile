# The runner builds this in each job, with no build arguments. Tests swap the base.
ARG BASE_IMAGE=python:3.13-slim-trixie
FROM ${BASE_IMAGE}

# Debian's git pulls in Perl for commands that scopegate never runs.
RUN apt-get update -qq \
    && apt-get install -qq -y --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* /usr/share/doc /usr/share/man \
        /usr/share/locale /usr/share/perl /usr/lib/*/perl /usr/lib/*/libperl*

COPY requirements.txt /app/
RUN python3 -m venv /opt/venv \
    && /opt/venv/bin/pip install -q --no-cache-dir --no-deps --only-binary :all: \
        -r /app/requirements.txt \
    && /opt/venv/bin/pip check \
    && /opt/venv/bin/pip uninstall -q -y pip

COPY entrypoint.py /app/
COPY scopegate /app/scopegate
RUN /opt/venv/bin/python -I -m compileall -q /app/scopegate

# No shell in front: dash drops variables with a hyphen, such as INPUT_COMMAND-LOG.
ENTRYPOINT ["/opt/venv/bin/python", "-I", "/app/entrypoint.py"]
