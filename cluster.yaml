# An autoscaling Ray cluster on AWS: a CPU head, and spot GPU workers that scale to zero.
# It passes Ray's validator but has never been launched. docs/cluster.md walks through it.
cluster_name: jobmtl
max_workers: 4
idle_timeout_minutes: 5

provider:
  type: aws
  region: ap-northeast-1
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

docker:
  image: rayproject/ray:2.61.0-py311-gpu
  container_name: jobmtl
  run_options:
    # The store and the runs outlive the head. Name a bucket of your own.
    - --env JOBMTL_HOME=s3://YOUR-BUCKET/jobmtl
    # No GPU is up when a job arrives, so these say what to ask for: the workers of a trial,
    # the GPUs of a worker, and how many workers the cluster grows to.
    - --env JOBMTL_WORKERS=1
    - --env JOBMTL_GPUS=1
    - --env JOBMTL_MAX_WORKERS=4

head_node_type: head
available_node_types:
  head:
    resources: {}
    node_config:
      InstanceType: m6i.2xlarge
      BlockDeviceMappings: &disk
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 200}}
  gpu:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 4, GPU: 1}
    node_config:
      InstanceType: g5.xlarge
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings: *disk
      # Ray gives only the head a role. Replicas on these nodes need one to read the store.
      IamInstanceProfile: {Name: YOUR-PROFILE-WITH-THE-BUCKET}

file_mounts:
  ~/jobmtl: .
rsync_exclude: ["**/.git", "**/.venv*", "**/runs"]

# These replace Ray's defaults, which install a nightly Ray and open the dashboard to everyone.
setup_commands:
  - pip install --constraint ~/jobmtl/constraints.txt ~/jobmtl
head_setup_commands:
  - pip install boto3

# Jobs start in the folder that Ray started in, which is where tune/search.py must be.
head_start_ray_commands:
  - ray stop
  - >-
    cd ~/jobmtl && ulimit -n 65536 &&
    ray start --head --port=6379 --object-manager-port=8076
    --autoscaling-config=~/ray_bootstrap_config.yaml
    --dashboard-host=127.0.0.1 --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536 && ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
