# A cluster on machines that you already have. From the repository's root:  ray up cluster/on_premises.yaml
#
# Edit the lines marked EDIT, here and in cluster/settings.env, which names the corpus and store and sets the schedule.
# This ends any Ray that the user is running on these machines. docs/cluster.md says what they need.
cluster_name: rahgnn-on-premises

provider:
  type: local
  head_ip: head.example.com # EDIT: it runs no task, so a small machine will do
  worker_ips: [cpu.example.com, gpu.example.com] # EDIT: Ray finds each one's CPUs and GPUs

auth:
  ssh_user: rahgnn # EDIT
  ssh_private_key: ~/.ssh/rahgnn # EDIT: a key for this cluster alone, with no passphrase; the head gets a copy

auth_mode: token # `ray up` makes ~/.ray/auth_token on your machine, and sends it to the others

file_mounts:
  ~/rahgnn/rahgnn: rahgnn
  ~/rahgnn/jobs: jobs
  ~/rahgnn/cluster: cluster
  ~/rahgnn/pyproject.toml: pyproject.toml
  ~/rahgnn/README.md: README.md
rsync_exclude: [__pycache__]

head_setup_commands: [bash ~/rahgnn/cluster/node.sh set-up-head]
worker_setup_commands: [bash ~/rahgnn/cluster/node.sh set-up-worker]
head_start_ray_commands:
  # Ray's newer autoscaler does not find the head among given machines, and so never starts a worker.
  - RAY_enable_autoscaler_v2=0 bash ~/rahgnn/cluster/node.sh start-head
  - bash ~/rahgnn/cluster/node.sh await-workers
worker_start_ray_commands: [bash ~/rahgnn/cluster/node.sh start-worker]
