# A cluster on AWS. From the repository's root:  ray up ray_cluster.yaml
#
# Edit the lines marked EDIT, here and in cluster/settings.env, which names the corpus and store and sets the schedule.
# cluster/roles.yaml makes the two instance profiles. docs/cluster.md goes through it all.
cluster_name: rahgnn

provider:
  type: aws
  region: us-east-1 # EDIT: where your buckets are
  cache_stopped_nodes: false # an idle worker is terminated, and leaves no disk to pay for

auth:
  ssh_user: ubuntu

max_workers: 10 # the sum of those below
idle_timeout_minutes: 10

# A job reads `resources` and `max_workers` to plan for machines that are not up yet. Change `resources` with the
# instance type. EC2 looks up each `resolve:ssm:` image at launch: both are Ubuntu 24.04, which has Python 3.12.
head_node_type: head
available_node_types:
  head:
    resources: { CPU: 0 } # Ray's services and the job's driver, and no task
    node_config:
      InstanceType: m6i.xlarge
      ImageId: &ubuntu resolve:ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
      IamInstanceProfile: { Name: rahgnn-head }
      MetadataOptions: &metadata { HttpTokens: required }
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: { VolumeSize: 200, VolumeType: gp3, Encrypted: true, DeleteOnTermination: true }

  cpu: # evidence
    min_workers: 0
    max_workers: 8
    resources: { CPU: 16 }
    node_config:
      InstanceType: m6i.4xlarge
      InstanceMarketOptions: { MarketType: spot }
      ImageId: *ubuntu
      IamInstanceProfile: { Name: rahgnn-worker }
      MetadataOptions: *metadata
      BlockDeviceMappings: *disk

  gpu: # training and inference
    min_workers: 0
    max_workers: 2 # 0 runs the model on the CPU workers
    resources: { CPU: 0, GPU: 1 } # with no CPU to reserve, evidence neither lands here nor starts one of these
    node_config:
      InstanceType: g5.2xlarge
      ImageId: resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      IamInstanceProfile: { Name: rahgnn-worker }
      MetadataOptions: *metadata
      BlockDeviceMappings: *disk

setup_commands:
  - cloud-init status --wait || true # a new machine's own first use of apt
  - sudo apt-get update -qq && sudo NEEDRESTART_SUSPEND=1 apt-get -o DPkg::Lock::Timeout=600 install -qqy python3-venv cron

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
head_start_ray_commands: [bash ~/rahgnn/cluster/node.sh start-head]
worker_start_ray_commands: [bash ~/rahgnn/cluster/node.sh start-worker]
