FROM python:3.12.8-slim-bookworm

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY requirements.txt requirements-dev.txt ./
RUN pip install -r requirements.txt -c requirements-dev.txt weaviate-client \
    opentelemetry-exporter-otlp-proto-http
COPY pyproject.toml README.md LICENSE ./
COPY doggedly doggedly
RUN pip install --no-deps . \
    && useradd --create-home doggedly \
    && install -d -o doggedly /cache

USER doggedly
WORKDIR /home/doggedly
ENV DOGGEDLY_CACHE_DIR=/cache ORT_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_TELEMETRY=1
ENTRYPOINT ["doggedly"]
CMD ["worker"]
