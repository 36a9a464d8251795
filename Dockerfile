ARG BASE_IMAGE=python:3.13-slim
FROM ${BASE_IMAGE} AS build
# `action` is the GitHub Action. `--build-arg FLAVOR=server` adds what `paretobot serve` needs.
ARG FLAVOR=action
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/paretobot
COPY requirements/${FLAVOR}.txt /src/requirements.txt
RUN /opt/paretobot/bin/pip install --require-hashes --only-binary :all: -r /src/requirements.txt
COPY pyproject.toml README.md LICENSE /src/
COPY bot /src/bot
COPY templates /src/templates
RUN /opt/paretobot/bin/pip install --no-deps /src && /opt/paretobot/bin/pip uninstall --yes pip setuptools

FROM ${BASE_IMAGE}
COPY --from=build /opt/paretobot /opt/paretobot
# No shell, which would drop the inputs that have hyphens. -I keeps a `bot` folder in the user's checkout from being imported.
ENTRYPOINT ["/opt/paretobot/bin/python", "-I", "-m", "bot"]
CMD ["action"]
