# A cluster on AWS: an on-demand head that holds the runs, and spot workers while there is work.
# Install boto3, and fill in the region and ImageId. Then, from the root of the checkout:
#
#     ray up deploy/launcher/aws.yaml
#
# Only SSH is open to the outside. `ray up` copies the token to every machine, and Ray's autoscaler
# replaces a worker that is reclaimed or drops out.
cluster_name: ludogen
auth_mode: token
max_workers: 8
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  # Spot capacity runs out zone by zone.
  availability_zone: us-west-2a,us-west-2b,us-west-2c
  # `ray down` stops the head instead of terminating it, so its disk and the runs are kept.
  cache_stopped_nodes: true

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}
    node_config:
      InstanceType: m7i.xlarge
      # Ubuntu 24.04 for x86-64, in your region.
      ImageId: &image ami-00000000000000000
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 100, VolumeType: gp3}
  spot:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 16}
    node_config:
      InstanceType: c7i.4xlarge
      ImageId: *image
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 30, VolumeType: gp3}
  # A run with --device opencl asks for these. Raise max_workers to allow some.
  gpu:
    min_workers: 0
    max_workers: 0
    resources: {CPU: 16, GPU: 1}
    node_config:
      InstanceType: g6.4xlarge
      # Ubuntu 24.04 with NVIDIA's driver and its OpenCL.
      ImageId: ami-00000000000000000
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 100, VolumeType: gp3}

file_mounts:
  ~/ludogen: .
rsync_exclude: [.git]
rsync_filter: [.gitignore]

setup_commands:
  # A new machine's package manager is busy until then.
  - cloud-init status --wait || true
  - ~/ludogen/deploy/install.sh
  # The launcher's own commands look for `ray` in a login shell.
  - grep -qs ludogen/.venv ~/.bashrc || echo 'PATH=~/ludogen/.venv/bin:$PATH' >> ~/.bashrc

head_setup_commands:
  - ~/ludogen/.venv/bin/python -m pip install --quiet boto3

head_start_ray_commands:
  - ray stop
  - >-
    . ~/ludogen/deploy/environment.sh &&
    ray start --head --port=6379 --ray-client-server-port=10001 --include-dashboard=true
    --num-cpus=0 --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - . ~/ludogen/deploy/environment.sh && ray start --address=$RAY_HEAD_IP:6379
