# One image for drivers, Spark executors and Ray workers. From the top of the repository:
#   docker build -f infra/Dockerfile -t relpipe .
# For Kubernetes, push it to your own registry, and put that name in infra/kubernetes.
FROM python:3.14-slim-trixie

# Triton builds its launcher with gcc.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends gcc libc6-dev openjdk-25-jre-headless procps wget \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/relpipe
COPY pyproject.toml constraints.txt README.md ./
COPY schemas schemas
COPY relpipe relpipe
RUN pip install --no-cache-dir --constraint constraints.txt '.[train,s3]' 'ray[default]' \
    && rm -r relpipe schemas

# With Delta and the S3 connector among Spark's own JARs, no job has to fetch them or send them to executors.
ENV SPARK_HOME=/usr/local/lib/python3.14/site-packages/pyspark
RUN python -c "from relpipe.engines import jars; [jars.fetch(each, jars.Progress()) for each in (jars.DELTA, jars.S3A)]" \
    && mv /root/.cache/relpipe/jars/*.jar "$SPARK_HOME/jars/"

COPY jobs jobs
COPY conf conf
COPY infra/entrypoint.sh /usr/local/bin/
RUN useradd --create-home --uid 1000 relpipe
USER 1000
WORKDIR /home/relpipe
ENV RAY_USAGE_STATS_ENABLED=0 RAY_AUTH_MODE=token
# GKE mounts the GPU's driver here.
ENV PATH=$PATH:/usr/local/nvidia/bin LD_LIBRARY_PATH=/usr/local/nvidia/lib64
ENTRYPOINT ["entrypoint.sh"]
CMD ["relpipe", "--help"]
