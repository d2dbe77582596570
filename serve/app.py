# serve run serve/app.py
#
# Serves the store's current model, and follows promotions. `jobmtl serve` takes its "args" from
# here too. `serve run` reads any file that exists as YAML, whatever its name, so this one is valid
# as both YAML and Python: keep to comments and `key: value` lines.

# fmt: off
applications: [
    {
        "name": "jobmtl",
        "import_path": "jobmtl.serving:build",
        "args": {
            # Replicas follow the load: each should have about this many postings in hand.
            "min_replicas": 1,
            "max_replicas": 4,
            "target_ongoing_requests": 8,
            "upscale_delay_s": 10,
            "downscale_delay_s": 300,
            # For each replica. With 0.25, four share a GPU.
            "cpus": 1,
            "gpus": 0,
            "batch_size": 32,
            # Past this many waiting requests, the answer is 503.
            "max_queued_requests": 128,
        },
    },
]

# Any other host needs JOBMTL_API_KEY in the cluster's environment.
http_options: {"host": "127.0.0.1", "port": 8000}

# Metrics count the requests, at less cost than a line for each.
logging_config: {"enable_access_log": False}
