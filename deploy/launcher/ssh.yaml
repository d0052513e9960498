# A cluster of machines that you reach by SSH, each with rsync, and with sudo that asks no password.
# Fill in `provider` and `auth`. Then, from the root of the checkout:
#
#     ray up deploy/launcher/ssh.yaml
#
# `ray up` copies the token to every machine. Ray's autoscaler restarts a worker that drops out.
cluster_name: ludogen
auth_mode: token

provider:
  type: local
  head_ip: 192.0.2.1
  worker_ips: [192.0.2.2, 192.0.2.3]

auth:
  ssh_user: ubuntu
  # This key is copied to the head, which starts the workers. Make one for the cluster alone.
  ssh_private_key: ~/.ssh/ludogen

file_mounts:
  ~/ludogen: .
rsync_exclude: [.git]
rsync_filter: [.gitignore]

setup_commands:
  - ~/ludogen/deploy/install.sh
  # The launcher's own commands look for `ray` in a login shell.
  - grep -qs ludogen/.venv ~/.bashrc || echo 'PATH=~/ludogen/.venv/bin:$PATH' >> ~/.bashrc

head_start_ray_commands:
  - ray stop
  # Ray's newer autoscaler counts this kind of head as a worker, and leaves one machine out.
  - >-
    . ~/ludogen/deploy/environment.sh && RAY_enable_autoscaler_v2=0
    ray start --head --port=6379 --ray-client-server-port=10001 --include-dashboard=true
    --num-cpus=$(($(ludogen_cores) - 1)) --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - >-
    . ~/ludogen/deploy/environment.sh &&
    ray start --address=$RAY_HEAD_IP:6379 --num-cpus="$(ludogen_cores)"
