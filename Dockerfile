# GitHub builds this on every run of the Action, so it is written to build quickly.
ARG BASE_IMAGE=python:3.13-slim
FROM ${BASE_IMAGE}
# `action` is the GitHub Action. `--build-arg FLAVOR=server` adds what `paretobot serve` needs.
ARG FLAVOR=action
# One run compiles only what it imports. `--build-arg PRECOMPILE=true` suits an image that is started many times.
ARG PRECOMPILE=false
COPY requirements/installer.txt requirements/${FLAVOR}.txt LICENSE /opt/paretobot/src/
COPY bot /opt/paretobot/src/bot
COPY templates /opt/paretobot/src/bot/templates
# pip fetches uv, and uv installs the rest. The .pth file makes `bot` importable without building a wheel.
RUN cd /opt/paretobot \
    && python -m pip install --quiet --no-cache-dir --no-compile --disable-pip-version-check --root-user-action ignore \
        --require-hashes --only-binary :all: --target /tmp/installer -r src/installer.txt \
    && python -m venv --without-pip . \
    && /tmp/installer/bin/uv pip install --quiet --no-cache --python bin/python \
        --require-hashes --only-binary :all: -r "src/${FLAVOR}.txt" \
    && rm -r /tmp/installer \
    && echo /opt/paretobot/src > "$(echo lib/python*/site-packages)/paretobot.pth" \
    && if [ "${PRECOMPILE}" = true ]; then bin/python -m compileall -q -j 0 lib src; fi
# No shell, which would drop the inputs that have hyphens. -I keeps a `bot` folder in the user's checkout from being imported.
ENTRYPOINT ["/opt/paretobot/bin/python", "-I", "-m", "bot"]
CMD ["action"]
