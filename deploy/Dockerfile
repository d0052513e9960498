# Ludogen, Ray, and OpenCL for the CPU and for NVIDIA GPUs. From the root of the checkout:
#
#     docker build -f deploy/Dockerfile -t ludogen .
FROM python:3.11-slim-bookworm

# Debian keeps one version of each package, so a pin would break with the next security update.
# NVIDIA's container runtime brings the driver's library, but not the file that names it.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends pocl-opencl-icd \
    && rm -rf /var/lib/apt/lists/* \
    && echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd \
    && useradd --create-home --uid 1000 ludogen \
    && install -d -o ludogen -g ludogen /data

COPY . /opt/ludogen
RUN pip install --no-cache-dir -c /opt/ludogen/constraints.txt /opt/ludogen

# KubeRay calls `ray start` itself, so the image repeats what environment.sh sets.
ENV RAY_AUTH_MODE=token \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL=minor \
    GRPC_ENABLE_FORK_SUPPORT=0 \
    RAY_max_direct_call_object_size=1000000 \
    RAY_ROTATION_MAX_BYTES=16777216 \
    RAY_ROTATION_BACKUP_COUNT=1 \
    RAY_task_events_report_interval_ms=0 \
    RAY_maximum_gcs_destroyed_actor_cached_count=2000 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    LUDOGEN_ROOT=/data \
    PATH=/opt/ludogen/deploy:$PATH

USER 1000
WORKDIR /data
CMD ["ludogen", "--help"]
