# serve run serve/app.py
#
# Serves the store's current model, and switches when another is promoted. `jobmtl serve` also reads
# "args" from here. `serve run` parses any existing file as YAML, whatever its extension, so this
# file must be valid as both YAML and Python: use only comments and `key: value` lines.

# fmt: off
applications: [
    {
        "name": "jobmtl",
        "import_path": "jobmtl.serving:build",
        "args": {
            # Autoscaling aims for target_ongoing_requests unanswered postings on each replica.
            "min_replicas": 1,
            "max_replicas": 4,
            "target_ongoing_requests": 8,
            "upscale_delay_s": 10,
            "downscale_delay_s": 300,
            # For each replica. With "gpus": 0.25, four replicas share a GPU.
            "cpus": 1,
            "gpus": 0,
            "batch_size": 32,
            # When this many requests are waiting, further ones get a 503.
            "max_queued_requests": 128,
        },
    },
]

# Any other host needs JOBMTL_API_KEY in the cluster's environment.
http_options: {"host": "127.0.0.1", "port": 8000}

# The access log is off because metrics count requests more cheaply than a log line for each.
logging_config: {"enable_access_log": False}
